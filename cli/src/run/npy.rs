//! NumPy's `.npy` files.

use anyhow::{Context, bail};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

use super::element::{Class, Element};
use super::value::Array;

/// Reads an array of numbers, in either byte order.
pub(super) fn read(mut file: &[u8]) -> anyhow::Result<Array> {
    let header = NpyHeader::from_reader(&mut file)?;
    let unsupported = || format!("OpenCL has no type like {}", header.dtype().descr());
    let DType::Plain(dtype) = header.dtype() else { bail!(unsupported()) };
    let class = match dtype.type_char() {
        TypeChar::Int => Class::Signed,
        TypeChar::Uint | TypeChar::Bool => Class::Unsigned,
        TypeChar::Float => Class::Float,
        _ => bail!(unsupported()),
    };
    let element = Element::scalar(class, dtype.size_field() as usize).with_context(unsupported)?;
    let shape = header.shape().to_vec();
    if header.order() == Order::Fortran && shape.iter().filter(|&&side| side > 1).count() > 1 {
        bail!("it is in column-major order; save numpy.ascontiguousarray of it");
    }
    let size = shape.iter().fold(element.width as u64, |size, &side| size.saturating_mul(side));
    if size != file.len() as u64 {
        bail!("its header promises {size} bytes and it holds {}", file.len());
    }
    let mut bytes = file.to_vec();
    if dtype.endianness() == Endianness::Big {
        bytes.chunks_mut(element.width).for_each(<[u8]>::reverse);
    }
    Ok(Array { element, shape: Some(shape), bytes })
}

/// Writes an array in the shape that it came in, or else as a row for each vector.
pub(super) fn write(array: &Array) -> std::io::Result<Vec<u8>> {
    let Array { element, bytes, shape } = array;
    let (count, lanes) = (bytes.len() / element.size(), element.size() / element.width);
    let natural = [count as u64, lanes as u64];
    let shape = shape.as_deref().unwrap_or(&natural[..if lanes == 1 { 1 } else { 2 }]);
    match (element.class, element.width) {
        (Class::Signed, 1) => write_as::<i8>(shape, bytes),
        (Class::Signed, 2) => write_as::<i16>(shape, bytes),
        (Class::Signed, 4) => write_as::<i32>(shape, bytes),
        (Class::Signed, _) => write_as::<i64>(shape, bytes),
        (Class::Unsigned, 1) => write_as::<u8>(shape, bytes),
        (Class::Unsigned, 2) => write_as::<u16>(shape, bytes),
        (Class::Unsigned, 4) => write_as::<u32>(shape, bytes),
        (Class::Unsigned, _) => write_as::<u64>(shape, bytes),
        (Class::Float, 2) => write_as::<half::f16>(shape, bytes),
        (Class::Float, 4) => write_as::<f32>(shape, bytes),
        (Class::Float, _) => write_as::<f64>(shape, bytes),
    }
}

fn write_as<T>(shape: &[u64], bytes: &[u8]) -> std::io::Result<Vec<u8>>
where
    T: npyz::AutoSerialize + bytemuck::Pod,
{
    let mut file = Vec::with_capacity(bytes.len() + 128);
    let options = npyz::WriteOptions::<T>::new().default_dtype().shape(shape);
    let mut writer = options.writer(&mut file).begin_nd()?;
    writer.extend(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>))?;
    writer.finish()?;
    Ok(file)
}
