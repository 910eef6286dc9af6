//! Reads a kernel's arguments from the command line.

use anyhow::{Context, anyhow, bail, ensure};
use rocclr::elfio::{Argument as Parameter, ArgumentKind, printable};

use super::element::Element;
use super::npy;

/// Numbers in host memory.
pub(super) struct Array {
    pub element: Element,
    /// The shape of the `.npy` file that they came from.
    pub shape: Option<Vec<u64>>,
    pub bytes: Vec<u8>,
}

pub(super) enum Value {
    Plain(Vec<u8>),
    Buffer(Array),
    Null,
    Local(usize),
    DeviceQueue,
}

/// What results and messages call a parameter: its name, or its index if the compiler kept none.
pub(super) fn label(index: usize, parameter: &Parameter<'_>) -> String {
    if parameter.name.is_empty() { index.to_string() } else { printable(&parameter.name).into() }
}

/// Finds a parameter by name or index.
pub(super) fn find(parameters: &[&Parameter<'_>], name: &str) -> anyhow::Result<usize> {
    let named = parameters.iter().position(|parameter| parameter.name == name);
    let found = named.or(name.parse().ok().filter(|&index| index < parameters.len()));
    found.with_context(|| format!("there is no argument {name:?}; {}", usage(parameters)))
}

fn usage(parameters: &[&Parameter<'_>]) -> String {
    let describe = |(index, parameter): (usize, &&Parameter<'_>)| {
        let kind = Some(&*parameter.type_name).filter(|name| !name.is_empty());
        format!("{} {}", printable(kind.unwrap_or(parameter.kind.name())), label(index, parameter))
    };
    let described: Vec<_> = parameters.iter().enumerate().map(describe).collect();
    format!("the kernel takes {} arguments ({})", parameters.len(), described.join(", "))
}

/// Gives each `NAME=VALUE` to that parameter, and the other values to the rest in order.
pub(super) fn parse_all(
    parameters: &[&Parameter<'_>],
    words: &[String],
    max_bytes: u64,
) -> anyhow::Result<Vec<Value>> {
    ensure!(
        words.len() == parameters.len(),
        "{}, but {} were given",
        usage(parameters),
        words.len()
    );
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let mut named = vec![None; parameters.len()];
    let mut unnamed = Vec::new();
    for word in words {
        match word.split_once('=').filter(|(name, _)| is_name(name)) {
            Some((name, text)) => {
                let earlier = named[find(parameters, name)?].replace(text);
                ensure!(earlier.is_none(), "the argument {name:?} is given twice");
            }
            None => unnamed.push(word.as_str()),
        }
    }
    let mut unnamed = unnamed.into_iter();
    let texts = named.into_iter().filter_map(|text| text.or_else(|| unnamed.next()));
    let parse_one = |(index, (parameter, text)): (usize, (&&Parameter<'_>, &str))| {
        parse(parameter, text, max_bytes)
            .with_context(|| format!("argument {}, given as {text:?}", label(index, parameter)))
    };
    parameters.iter().zip(texts).enumerate().map(parse_one).collect()
}

fn parse(parameter: &Parameter<'_>, text: &str, max_bytes: u64) -> anyhow::Result<Value> {
    let array = || {
        let stated =
            text.split_once(':').and_then(|(name, rest)| Some((Element::named(name)?, rest)));
        let declared = Element::named(parameter.type_name.trim_end_matches('*'));
        let (element, text) = stated.map_or((declared, text), |(e, rest)| (Some(e), rest));
        parse_array(element, text, max_bytes)
    };
    Ok(match parameter.kind {
        ArgumentKind::ByValue => Value::Plain(array()?.bytes),
        ArgumentKind::GlobalBuffer if text == "null" => Value::Null,
        ArgumentKind::GlobalBuffer => Value::Buffer(array()?),
        ArgumentKind::DynamicSharedPointer => {
            let bytes = text.strip_prefix("local:").and_then(|bytes| bytes.parse().ok());
            Value::Local(bytes.context("a __local pointer takes local:BYTES")?)
        }
        ArgumentKind::Queue if text == "queue" => Value::DeviceQueue,
        ArgumentKind::Queue => bail!("a queue_t takes the word `queue`"),
        other => bail!("this command makes no {}; use the Rust or OpenCL interface", other.name()),
    })
}

fn parse_array(element: Option<Element>, text: &str, max_bytes: u64) -> anyhow::Result<Array> {
    let read = |path: &str| std::fs::read(path).with_context(|| format!("cannot read {path}"));
    if text.ends_with(".npy") {
        let array = npy::read(&read(text.strip_prefix('@').unwrap_or(text))?)?;
        let wanted = element.unwrap_or(array.element);
        let (held, name) = (array.element.scalar_name(), wanted.scalar_name());
        ensure!(
            held == name,
            "the file holds {held} and the kernel takes {name}; put `{held}:` in front to pass its bytes as they are"
        );
        return whole(Array { element: wanted, ..array });
    }
    let raw = match (text.strip_prefix('@'), text.strip_prefix("hex:")) {
        (Some(path), _) => Some(read(path)?),
        (_, Some(digits)) => Some(hex::decode(digits)?),
        _ => None,
    };
    if let Some(bytes) = raw {
        return whole(Array { element: element.unwrap_or(Element::BYTE), shape: None, bytes });
    }

    let element = element.context("its type is not known; put one in front, as in `float:`")?;
    let list =
        |text: &str| text.split(',').map(|n| element.parse(n)).collect::<Result<Vec<_>, _>>();
    let zeros = |count: usize| {
        let size = count.saturating_mul(element.size());
        let too_large = || anyhow!("{count} elements do not fit the device's memory");
        ensure!(size as u64 <= max_bytes, too_large());
        bytemuck::try_zeroed_vec(size).map_err(|()| too_large())
    };
    let counted =
        |count: &str| zeros(count.parse().with_context(|| format!("{count:?} is no count"))?);
    let mut bytes;
    match text.split(':').collect::<Vec<_>>()[..] {
        ["zeros", count] => bytes = counted(count)?,
        ["iota", count] => {
            bytes = counted(count)?;
            element.store(&mut bytes, (0..).map(|number| element.count(number)));
        }
        ["fill", count, pattern] => {
            bytes = counted(count)?;
            element.store(&mut bytes, list(pattern)?.into_iter().cycle());
        }
        [numbers] => {
            let (numbers, lanes) = (list(numbers)?, element.lanes);
            let count = numbers.len();
            ensure!(
                count.is_multiple_of(lanes),
                "{count} numbers are not whole vectors of {lanes}"
            );
            bytes = zeros(count / lanes)?;
            element.store(&mut bytes, numbers.into_iter());
        }
        _ => {
            bail!("expected numbers, zeros:N, iota:N, fill:N:VALUE, hex:DIGITS, FILE.npy or @FILE")
        }
    }
    Ok(Array { element, shape: None, bytes })
}

fn whole(array: Array) -> anyhow::Result<Array> {
    let (size, unit) = (array.bytes.len(), array.element.size());
    ensure!(size.is_multiple_of(unit), "{size} bytes are not whole elements of {unit} bytes");
    Ok(array)
}
