//! The body of a function: values, control flow and calls.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Display, Write};

use crate::module::symbol;
use crate::text::{Definition, Role};
use crate::types::Commas;
use crate::{Linkage, Module, Sign, Space, Type, Value};

/// Names a basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

impl Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "label %b{}", self.0)
    }
}

/// A function being written. Each method appends instructions and gives their result.
#[derive(Debug)]
pub struct Function<'m> {
    /// The module that it belongs to.
    pub module: &'m Module,
    pub(crate) parameters: RefCell<Vec<String>>,
    prologue: RefCell<String>,
    body: RefCell<String>,
    in_prologue: Cell<bool>,
    values: Cell<u32>,
}

impl<'m> Function<'m> {
    /// Starts a function with no parameters.
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            parameters: RefCell::default(),
            prologue: RefCell::default(),
            body: RefCell::default(),
            in_prologue: Cell::new(false),
            values: Cell::new(0),
        }
    }

    pub(crate) fn fresh(&self, ty: Type) -> Value {
        Value::new(ty, format_args!("%v{}", self.values.replace(self.values.get() + 1)))
    }

    /// Adds a parameter.
    pub fn parameter(&self, ty: Type) -> Value {
        let value = self.fresh(ty);
        self.parameters.borrow_mut().push(value.to_string());
        value
    }

    /// Adds the function to its module. Control that reaches its end is undefined.
    pub fn finish(self, name: &str, linkage: Linkage, result: Type, always_inline: bool) {
        let role = Role::Copied("define internal".into());
        let end = if always_inline { "alwaysinline" } else { "" };
        self.define(name, role, &linkage.keywords("hidden"), result, end);
    }

    pub(crate) fn define(self, name: &str, role: Role, keywords: &str, result: Type, end: &str) {
        let subnormals = match self.module.settings.flush_subnormals {
            true => r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
            false => "",
        };
        let tail = format!(
            " {result} {}({}) convergent nounwind {subnormals} {end} {{\n{}{}  unreachable\n}}\n",
            symbol(name),
            Commas(&self.parameters.borrow()),
            self.prologue.borrow(),
            self.body.borrow()
        );
        self.module.define(name, Definition { role, head: format!("define {keywords}"), tail });
    }

    /// Puts what `write` appends at the function's entry, where it dominates every use.
    pub(crate) fn at_entry<T>(&self, write: impl FnOnce() -> T) -> T {
        let outer = self.in_prologue.replace(true);
        let result = write();
        self.in_prologue.set(outer);
        result
    }

    /// Appends an instruction that has no result.
    pub fn statement(&self, text: fmt::Arguments<'_>) {
        let part = if self.in_prologue.get() { &self.prologue } else { &self.body };
        writeln!(part.borrow_mut(), "  {text}").expect("a string takes any text");
    }

    /// Appends an instruction whose result has type `ty`.
    pub fn instruction(&self, ty: Type, text: fmt::Arguments<'_>) -> Value {
        if ty == Type::Void {
            self.statement(text);
            return Value::undefined(ty);
        }
        let value = self.fresh(ty);
        self.statement(format_args!("{} = {text}", value.text));
        value
    }

    /// Starts a block, into which the code before it falls.
    pub fn block(&self, label: Label) {
        self.statement(format_args!("br {label}\nb{}:", label.0));
    }

    /// Jumps.
    pub fn jump(&self, to: Label) {
        self.statement(format_args!("br {to}"));
    }

    /// Jumps to one of two blocks.
    pub fn branch(&self, condition: &Value, yes: Label, no: Label) {
        self.statement(format_args!("br {condition}, {yes}, {no}"));
    }

    /// Jumps to the case that equals `selector`.
    pub fn switch(&self, selector: &Value, default: Label, cases: &[(i128, Label)]) {
        let case = |(number, to): &(i128, Label)| format!(" {}, {to}", selector.like(*number));
        let cases: String = cases.iter().map(case).collect();
        self.statement(format_args!("switch {selector}, {default} [{cases} ]"));
    }

    /// Runs what `write` appends only where `condition` holds.
    pub fn when<T>(&self, condition: &Value, write: impl FnOnce() -> T) -> T {
        let name = self.fresh(Type::Void).text;
        let bare = &name[1..];
        self.statement(format_args!(
            "br {condition}, label {name}.if, label {name}.end\n{bare}.if:"
        ));
        let result = write();
        self.statement(format_args!("br label {name}.end\n{bare}.end:"));
        result
    }

    /// Returns, with a value or without.
    pub fn ret(&self, value: Option<&Value>) {
        match value {
            Some(value) => self.statement(format_args!("ret {value}")),
            None => self.statement(format_args!("ret void")),
        }
    }

    /// An instruction such as `add`, whose operands and result share a type.
    pub fn binary(&self, operation: &str, left: &Value, right: &Value) -> Value {
        self.instruction(left.ty, format_args!("{operation} {left}, {}", right.text))
    }

    /// [`Self::binary`] with a constant on the right.
    pub fn with(&self, operation: &str, left: &Value, right: i128) -> Value {
        self.binary(operation, left, &left.like(right))
    }

    /// Flips a float's sign.
    pub fn negate(&self, value: &Value) -> Value {
        self.instruction(value.ty, format_args!("fneg {value}"))
    }

    /// Compares with one of LLVM's integer or float predicates.
    pub fn compare(&self, predicate: &str, left: &Value, right: &Value) -> Value {
        let kind = if left.ty.is_float() { "fcmp" } else { "icmp" };
        let ty = Type::BOOL.times(left.ty.lanes());
        self.instruction(ty, format_args!("{kind} {predicate} {left}, {}", right.text))
    }

    /// [`Self::compare`] with a bit pattern on the right.
    pub fn test(&self, predicate: &str, left: &Value, right: i128) -> Value {
        self.compare(predicate, left, &left.like(right))
    }

    /// Chooses between two values.
    pub fn select(&self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.instruction(yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    /// One of LLVM's casts, or nothing if the value has that type already.
    pub fn cast(&self, operation: &str, value: &Value, to: Type) -> Value {
        if value.ty == to {
            return value.clone();
        }
        self.instruction(to, format_args!("{operation} {value} to {to}"))
    }

    /// Reads the same bits as another type. Pointers convert to integers of any width.
    pub fn reinterpret(&self, value: &Value, to: Type) -> Value {
        match (value.ty, to) {
            (Type::Pointer(_), Type::Pointer(_)) => self.cast("addrspacecast", value, to),
            (Type::Pointer(_), _) => {
                self.cast("bitcast", &self.cast("ptrtoint", value, to.as_bits()), to)
            }
            (from, Type::Pointer(_)) => {
                self.cast("inttoptr", &self.cast("bitcast", value, from.as_bits()), to)
            }
            _ => self.cast("bitcast", value, to),
        }
    }

    /// Widens or narrows integers, or floats.
    pub fn resize(&self, value: &Value, to: Type, sign: Sign) -> Value {
        let operation = match (to.is_float(), to.bits() < value.ty.bits(), sign) {
            (true, true, _) => "fptrunc",
            (true, false, _) => "fpext",
            (false, true, _) => "trunc",
            (false, false, Sign::Signed) => "sext",
            (false, false, Sign::Unsigned) => "zext",
        };
        self.cast(operation, value, to)
    }

    /// One element of a vector; a scalar is its own.
    pub fn lane(&self, vector: &Value, index: &Value) -> Value {
        if vector.ty.lanes() == 1 {
            return vector.clone();
        }
        self.instruction(vector.ty.element(), format_args!("extractelement {vector}, {index}"))
    }

    /// All elements of a vector.
    pub fn lanes(&self, vector: &Value) -> Vec<Value> {
        (0..vector.ty.lanes()).map(|index| self.lane(vector, &Value::i32(index.into()))).collect()
    }

    /// A vector with one element replaced.
    pub fn with_lane(&self, vector: &Value, index: &Value, element: &Value) -> Value {
        if vector.ty.lanes() == 1 {
            return element.clone();
        }
        // LLVM 15 miscompiles the insertion of a byte at an index that is not constant.
        if vector.ty.bits() == 8 && index.text.starts_with('%') {
            let lanes = vector.ty.lanes();
            let all: Vec<Value> = (0..lanes).map(|lane| index.like(lane.into())).collect();
            let all = Value::list(index.ty.times(lanes), "<", ">", &all);
            let chosen = self.compare("eq", &self.splat(index, lanes), &all);
            return self.select(&chosen, &self.splat(element, lanes), vector);
        }
        self.instruction(vector.ty, format_args!("insertelement {vector}, {element}, {index}"))
    }

    /// A vector from its first elements; the rest are zero.
    pub fn vector(&self, ty: Type, elements: &[Value]) -> Value {
        (0..).zip(elements).fold(Value::zero(ty), |vector, (index, element)| {
            self.with_lane(&vector, &Value::i32(index), element)
        })
    }

    /// Repeats a scalar `lanes` times; a vector stays as it is.
    pub fn splat(&self, value: &Value, lanes: u8) -> Value {
        if value.ty.lanes() > 1 {
            return value.clone();
        }
        self.vector(value.ty.times(lanes), &vec![value.clone(); lanes.into()])
    }

    /// Calls a function, declaring it if the module does not define it.
    pub fn call(&self, name: &str, result: Type, arguments: &[&Value]) -> Value {
        let callee = symbol(name);
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty).collect();
        self.module.declare_function(name, result, &types);
        self.instruction(result, format_args!("call {result} {callee}({})", Commas(arguments)))
    }

    /// Calls an LLVM intrinsic whose result has the type of its first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[&Value]) -> Value {
        let ty = arguments.first().map_or(Type::Void, |first| first.ty);
        self.call(&format!("llvm.{name}.{}", ty.suffix()), ty, arguments)
    }

    /// Whether each float is in one of some classes. From its lowest bit, the `i32` mask names
    /// signalling and quiet NaNs, then the eight classes from negative to positive infinity.
    pub fn is_in_class(&self, value: &Value, mask: &Value) -> Value {
        let name = format!("llvm.amdgcn.class.{}", value.ty.element().suffix());
        let test = |lane: &Value| self.call(&name, Type::BOOL, &[lane, mask]);
        let tests: Vec<Value> = self.lanes(value).iter().map(test).collect();
        self.vector(Type::BOOL.times(value.ty.lanes()), &tests)
    }

    /// The upper half of a product.
    pub fn multiply_high(&self, left: &Value, right: &Value, sign: Sign) -> Value {
        let bits = left.ty.bits();
        let wide = Type::int(bits * 2).times(left.ty.lanes());
        let [left_wide, right_wide] = [left, right].map(|value| self.resize(value, wide, sign));
        let product = self.binary("mul", &left_wide, &right_wide);
        self.resize(&self.with("lshr", &product, bits.into()), left.ty, sign)
    }

    /// Whether a flat address lies in `space`. Null lies in global memory.
    pub fn points_into(&self, address: &Value, space: Space) -> Value {
        let ask = |name| self.call(name, Type::BOOL, &[address]);
        match space {
            Space::Local => ask("llvm.amdgcn.is.shared"),
            Space::Private => ask("llvm.amdgcn.is.private"),
            _ => {
                let [local, private] =
                    [Space::Local, Space::Private].map(|space| self.points_into(address, space));
                self.with("xor", &self.binary("or", &local, &private), 1)
            }
        }
    }
}
