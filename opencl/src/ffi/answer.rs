//! The values that `clGet...Info` calls return.

use std::ffi::c_void;

use bytemuck::Pod;
use opencl_sys::{
    CL_INVALID_VALUE, CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_version, make_version,
};

use super::{Host, Kind, Object, Out, Result, ensure};

pub(crate) enum Answer {
    Bytes(Vec<u8>),
    /// Goes to where each of the application's pointers says, unless that is null.
    Scattered(Vec<Vec<u8>>),
    /// As many of these as the application has made room for.
    Dimensions([usize; 3]),
}

impl Answer {
    pub(crate) const EMPTY: Self = Self::Bytes(Vec::new());

    pub(crate) fn list<T: Pod>(values: &[T]) -> Self {
        Self::Bytes(bytemuck::cast_slice(values).into())
    }

    pub(crate) fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bytes([text.as_ref(), &[0]].concat())
    }

    pub(crate) fn handles<'a, T: Kind>(objects: impl IntoIterator<Item = &'a Object<T>>) -> Self {
        let handles = objects.into_iter().map(|object| Host::from(object.handle()).0);
        Self::list(&handles.collect::<Vec<_>>())
    }

    /// A list of `cl_name_version`.
    pub(crate) fn versions<'a>(all: impl IntoIterator<Item = (&'a str, cl_version)>) -> Self {
        let entry = |(name, version): (&str, cl_version)| {
            let name = format!("{name:\0<CL_NAME_VERSION_MAX_NAME_SIZE$}");
            [&version.to_ne_bytes(), name.as_bytes()].concat()
        };
        Self::Bytes(all.into_iter().flat_map(entry).collect())
    }

    /// Each extension that is offered has had only one version.
    pub(crate) fn extensions(names: Vec<&str>) -> Self {
        Self::versions(names.into_iter().map(|name| (name, make_version(1, 0, 0))))
    }

    pub(super) fn deliver(self, room: usize, place: Host, size_out: Out<usize>) -> Result {
        let size = match &self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Scattered(parts) => parts.len() * size_of::<*mut c_void>(),
            Self::Dimensions(sizes) => {
                let count = if place.is_null() { 3 } else { room / size_of::<usize>() };
                return Self::list(&sizes[..count.clamp(1, 3)]).deliver(room, place, size_out);
            }
        };
        if !place.is_null() {
            ensure(size <= room, CL_INVALID_VALUE, "there is too little room for the answer")?;
            // SAFETY: the application lent `room` bytes.
            let place = unsafe { place.bytes_mut(size) };
            match self {
                Self::Bytes(bytes) => place.copy_from_slice(&bytes),
                Self::Dimensions(_) => {}
                Self::Scattered(parts) => {
                    let places = place.as_chunks().0.iter().map(|&p| Host(usize::from_ne_bytes(p)));
                    for (place, part) in places.zip(parts).filter(|(place, _)| !place.is_null()) {
                        // SAFETY: the application has asked for these sizes and made room.
                        unsafe { place.bytes_mut(part.len()) }.copy_from_slice(&part);
                    }
                }
            }
        }
        size_out.set(size);
        Ok(())
    }
}

macro_rules! answers {
    ($($from:ty => $convert:expr;)*) => {$(
        impl From<$from> for Answer {
            fn from(value: $from) -> Self {
                let convert: fn($from) -> Self = $convert;
                convert(value)
            }
        }
    )*};
}

answers! {
    i32 => |value| Self::list(&[value]);
    u32 => |value| Self::list(&[value]);
    u64 => |value| Self::list(&[value]);
    usize => |value| Self::list(&[value]);
    bool => |value| cl_bool::from(value).into();
    Host => |value| value.0.into();
    &str => |text| Self::text(text);
    String => Self::text;
}

impl<T: Kind> From<&Object<T>> for Answer {
    fn from(object: &Object<T>) -> Self {
        Some(object).into()
    }
}

impl<T: Kind> From<Option<&Object<T>>> for Answer {
    fn from(object: Option<&Object<T>>) -> Self {
        object.map(|object| Host::from(object.handle())).unwrap_or_default().into()
    }
}
