//! A finished module as text: whole, or in parts that can be built at the same time.

use std::collections::{BTreeSet, HashMap};

/// The parts for a module of so many bytes. Each pays for a run of the compiler, so their number
/// grows only as the square root. It must not depend on the machine, or outputs would too.
pub(crate) fn part_count(size: usize) -> usize {
    const BYTES_PER_UNIT: usize = 32 << 10;
    1 << (size / BYTES_PER_UNIT).isqrt().max(1).ilog2()
}

/// A kernel, function or variable.
#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) role: Role,
    /// The text up to the end of its linkage, and the rest.
    pub(crate) head: String,
    pub(crate) tail: String,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Kernel,
    /// Each part that needs it can have a copy, with this head.
    Copied(String),
    /// The program has only one, so all that needs it goes in the first part.
    Unique,
}

/// A module that is ready to be compiled.
#[derive(Debug, Default)]
pub struct Ir {
    /// What every part starts with.
    pub(crate) common: String,
    pub(crate) definitions: Vec<Definition>,
    /// The place of each definition, by its symbol.
    pub(crate) places: HashMap<String, usize>,
}

impl Ir {
    /// The whole module.
    pub fn text(&self) -> String {
        let all = self.definitions.iter().flat_map(|it| [&it.head, &it.tail]);
        [&self.common].into_iter().chain(all).map(String::as_str).collect()
    }

    /// Modules that link to the same program as the whole one, apart from functions that no kernel
    /// calls. There are none if the module would not gain from that.
    pub(crate) fn parts(&self) -> Vec<String> {
        let size: usize = self.definitions.iter().map(|it| it.tail.len()).sum();
        let count = part_count(size);
        if count == 1 {
            return Vec::new();
        }
        let uses: Vec<_> = self.definitions.iter().map(|it| self.named_in(&it.tail)).collect();
        let mut users = vec![Vec::new(); uses.len()];
        for (user, used) in uses.iter().enumerate() {
            used.iter().for_each(|&place| users[place].push(user));
        }
        let with_role = |role| (0..uses.len()).filter(move |&at| self.definitions[at].role == role);
        let mut tied = BTreeSet::new();
        reach(with_role(Role::Unique), &users, &mut tied);
        let (first, free): (Vec<_>, Vec<_>) =
            with_role(Role::Kernel).partition(|at| tied.contains(at));

        // Each kernel answers for the text that it is the first to need.
        let mut counted = BTreeSet::new();
        let mut weigh = |roots: &[usize]| -> usize {
            let new = reach(roots.iter().copied(), &uses, &mut counted);
            new.into_iter().map(|place| self.definitions[place].tail.len()).sum()
        };
        let mut roots: Vec<_> = with_role(Role::Unique).chain(first).collect();
        let (mut groups, mut filled) = (Vec::new(), weigh(&roots));
        for kernel in free {
            if filled >= size / count {
                groups.push(std::mem::take(&mut roots));
                filled = 0;
            }
            roots.push(kernel);
            filled += weigh(&[kernel]);
        }
        groups.push(roots);
        let parts: Vec<_> =
            groups.into_iter().map(|roots| reach(roots, &uses, &mut BTreeSet::new())).collect();
        let copies = parts.iter().flatten().map(|&place| self.definitions[place].tail.len());
        // What the parts share is compiled once for each.
        if parts.len() == 1 || copies.sum::<usize>() + parts.len() * self.common.len() > 2 * size {
            return Vec::new();
        }
        parts.into_iter().map(|places| self.part(places)).collect()
    }

    /// Data that happens to spell a symbol only adds a definition that is not needed.
    fn named_in(&self, text: &str) -> Vec<usize> {
        let symbols = text.match_indices('@').filter_map(|(start, _)| {
            let length = text[start..].strip_prefix("@\"")?.find('"')?;
            self.places.get(&text[start..start + length + 3])
        });
        symbols.copied().collect()
    }

    fn part(&self, mut places: Vec<usize>) -> String {
        places.sort_unstable();
        let mut text = self.common.clone();
        for Definition { role, head, tail } in places.into_iter().map(|at| &self.definitions[at]) {
            text += if let Role::Copied(head) = role { head } else { head };
            text += tail;
        }
        text
    }
}

/// Adds to `known` the roots and all that the edges lead to from them, and gives those that are new.
fn reach(
    roots: impl IntoIterator<Item = usize>,
    edges: &[Vec<usize>],
    known: &mut BTreeSet<usize>,
) -> Vec<usize> {
    let (mut pending, mut new) = (Vec::from_iter(roots), Vec::new());
    while let Some(place) = pending.pop() {
        if known.insert(place) {
            new.push(place);
            pending.extend(&edges[place]);
        }
    }
    new
}
