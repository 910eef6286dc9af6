//! The metadata of code object V2.

use std::borrow::Cow;
use std::str::Chars;

use yaml_rust2::parser::{Event, Parser};

use super::{check_version, expected, kernel_label, missing, unknown};
use crate::{
    Access, AddressSpace, Argument, ArgumentKind, Error, KernelMetadata, Metadata, PrintfFormat,
    Qualifiers, Result, printable,
};

const MAX_DEPTH: usize = 16;

/// A YAML value whose scalars stay text: a kernel may be called `null` or `inf`.
enum Node {
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<Node>),
}

/// Reads the next value, or `None` at the end of the list or map around it.
fn read_node(parser: &mut Parser<Chars<'_>>, depth: usize) -> Result<Option<Node>> {
    if depth > MAX_DEPTH {
        return Err(Error::Metadata(format!("the YAML is nested over {MAX_DEPTH} deep")));
    }
    let (event, _) = parser
        .next_token()
        .map_err(|error| Error::Metadata(printable(&error.to_string()).into_owned()))?;
    let mut children =
        || std::iter::from_fn(|| read_node(parser, depth + 1).transpose()).collect::<Result<_>>();
    match event {
        Event::StreamStart | Event::DocumentStart => read_node(parser, depth),
        Event::Scalar(text, ..) => Ok(Some(Node::Scalar(text))),
        Event::SequenceStart(..) => Ok(Some(Node::List(children()?))),
        Event::MappingStart(..) => Ok(Some(Node::Map(children()?))),
        Event::Alias(_) => Err(expected("a value, not a YAML alias")),
        _ => Ok(None),
    }
}

impl Node {
    fn optional<'n, T>(
        &'n self,
        key: &str,
        read: impl FnOnce(&'n Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let Self::Map(entries) = self else { return Err(expected("a map")) };
        let mut pairs = entries.as_chunks().0.iter();
        let pair = pairs.find(|[name, _]| matches!(name, Self::Scalar(name) if name == key));
        pair.map(|[_, value]| read(value).map_err(|error| error.within(format!("`{key}`"))))
            .transpose()
    }

    fn required<'n, T>(&'n self, key: &str, read: impl FnOnce(&'n Self) -> Result<T>) -> Result<T> {
        self.optional(key, read)?.ok_or_else(|| missing(key))
    }

    fn scalar(&self) -> Result<&str> {
        if let Self::Scalar(text) = self { Ok(text) } else { Err(expected("a scalar")) }
    }

    fn text(&self) -> Result<Cow<'static, str>> {
        Ok(self.scalar()?.to_owned().into())
    }

    fn number(&self) -> Result<u32> {
        self.scalar()?.parse().map_err(|_| expected("a whole number from 0 to 4294967295"))
    }

    fn flag(&self) -> Result<bool> {
        self.scalar()?.parse().map_err(|_| expected("true or false"))
    }

    fn list<T>(&self, mut item: impl FnMut(&Self, usize) -> Result<T>) -> Result<Vec<T>> {
        let Self::List(items) = self else { return Err(expected("a list")) };
        items.iter().enumerate().map(|(index, node)| item(node, index)).collect()
    }

    fn numbers<const N: usize>(&self) -> Result<[u32; N]> {
        let numbers = self.list(|node, _| node.number())?;
        numbers.try_into().map_err(|_| expected(&format!("a list of {N} numbers")))
    }

    /// V2's words are the later versions' in camel case.
    fn word<T>(&self, from_name: fn(&[u8]) -> Option<T>) -> Result<T> {
        let word = self.scalar()?;
        let mut name = Vec::new();
        for byte in word.replace("MultiGrid", "Multigrid").bytes() {
            if byte.is_ascii_uppercase() && !name.is_empty() {
                name.push(b'_');
            }
            name.push(byte.to_ascii_lowercase());
        }
        from_name(&name).ok_or_else(|| unknown(word.as_bytes()))
    }

    fn access(&self) -> Result<Option<Access>> {
        if self.scalar()? == "Default" { Ok(None) } else { self.word(Access::from_name).map(Some) }
    }
}

pub(crate) fn decode(note: &[u8]) -> Result<Metadata<'static>> {
    let text = String::from_utf8_lossy(note);
    let root = read_node(&mut Parser::new_from_str(text.trim_end_matches('\0')), 0)?;
    let root = root.ok_or_else(|| expected("a map"))?;
    let version = check_version(root.required("Version", Node::numbers)?)?;
    let printf = root.optional("Printf", |entries| {
        entries.list(|entry, _| PrintfFormat::parse(entry.scalar()?.as_bytes()))
    })?;
    // LLVM leaves the key out when a program has no kernel.
    let kernels = root.optional("Kernels", |kernels| {
        kernels.list(|node, index| {
            kernel(node).map_err(|error| {
                let name = node.required("Name", Node::scalar).ok();
                error.within(kernel_label(name.map(str::as_bytes), index))
            })
        })
    })?;
    Ok(Metadata {
        version,
        kernels: kernels.unwrap_or_default(),
        printf: printf.unwrap_or_default(),
    })
}

fn kernel(node: &Node) -> Result<KernelMetadata<'static>> {
    let no_attributes = Node::Map(Vec::new());
    let attributes = node.optional("Attrs", Ok)?.unwrap_or(&no_attributes);
    let code = node.required("CodeProps", Ok)?;
    let number = |key| code.required(key, Node::number);
    // LLVM leaves out a count that is zero.
    let count = |key| code.optional(key, Node::number).map(Option::unwrap_or_default);
    let name = node.required("Name", Node::text)?;
    let mut end = 0;
    let arguments = node.optional("Args", |arguments| {
        arguments.list(|node, index| {
            argument(node, &mut end).map_err(|error| error.within(format!("argument {index}")))
        })
    })?;
    let mut kernel = KernelMetadata {
        // `SymbolName` says `NAME@kd`, but the symbol table has the plain name.
        symbol: name.clone(),
        name,
        language: node.optional("Language", Node::text)?,
        language_version: node.optional("LanguageVersion", Node::numbers)?,
        arguments: arguments.unwrap_or_default(),
        kernarg_segment_size: number("KernargSegmentSize")?,
        kernarg_segment_align: number("KernargSegmentAlign")?,
        group_segment_fixed_size: number("GroupSegmentFixedSize")?,
        private_segment_fixed_size: number("PrivateSegmentFixedSize")?,
        uses_dynamic_stack: code.optional("IsDynamicCallStack", Node::flag)?.unwrap_or(false),
        wavefront_size: number("WavefrontSize")?,
        sgpr_count: count("NumSGPRs")?,
        vgpr_count: count("NumVGPRs")?,
        sgpr_spill_count: count("NumSpilledSGPRs")?,
        vgpr_spill_count: count("NumSpilledVGPRs")?,
        max_flat_workgroup_size: number("MaxFlatWorkGroupSize")?,
        reqd_workgroup_size: attributes.optional("ReqdWorkGroupSize", Node::numbers)?,
        workgroup_size_hint: attributes.optional("WorkGroupSizeHint", Node::numbers)?,
        vec_type_hint: attributes.optional("VecTypeHint", Node::text)?,
        runtime_handle: attributes.optional("RuntimeHandle", Node::text)?,
        ..KernelMetadata::default()
    };
    kernel.validate()?;
    Ok(kernel)
}

/// V2 states no offsets: each argument follows the `end` of the last, at its own alignment.
fn argument(node: &Node, end: &mut u32) -> Result<Argument<'static>> {
    let size = node.required("Size", Node::number)?;
    let align = node.required("Align", Node::number)?;
    let offset = end.checked_next_multiple_of(align).filter(|_| align.is_power_of_two());
    let offset = offset.ok_or_else(|| Error::Metadata(format!("`Align` cannot be {align}")))?;
    *end = offset.saturating_add(size);
    let mut qualifiers = Qualifiers::empty();
    for (key, qualifier) in [
        ("IsConst", Qualifiers::CONST),
        ("IsRestrict", Qualifiers::RESTRICT),
        ("IsVolatile", Qualifiers::VOLATILE),
        ("IsPipe", Qualifiers::PIPE),
    ] {
        qualifiers.set(qualifier, node.optional(key, Node::flag)?.unwrap_or(false));
    }
    Ok(Argument {
        name: node.optional("Name", Node::text)?.unwrap_or_default(),
        type_name: node.optional("TypeName", Node::text)?.unwrap_or_default(),
        kind: node.required("ValueKind", |kind| kind.word(ArgumentKind::from_name))?,
        offset,
        size,
        pointee_align: node.optional("PointeeAlign", Node::number)?,
        address_space: node.optional("AddrSpaceQual", |name| name.word(AddressSpace::from_name))?,
        access: node.optional("AccQual", Node::access)?.flatten(),
        actual_access: node.optional("ActualAccQual", Node::access)?.flatten(),
        qualifiers,
    })
}
