//! What is refused, and that damaged modules never cause a panic.

use rocclr_backend_spirv::{Spirv, specialize};
use rocclr_core::compiler::{CompileError, Input, InputKind, Request};
use rocclr_ir::{Tool, Translator};

const MODULE: &str = include_str!("module.spvasm");

fn assemble(text: &str) -> Vec<u8> {
    let assembler = Tool {
        variable: "SPIRV_AS",
        names: &["spirv-as"],
        arguments: &["-", "-o", "-"],
        advice: "install spirv-tools",
    };
    assembler.filter(text.as_bytes()).unwrap()
}

fn translate(kind: InputKind, bytes: &[u8]) -> Result<String, CompileError> {
    let input = Input { name: "input".into(), kind, bytes: bytes.into() };
    Spirv.translate(&input, (&Request::default()).into()).map(|ir| ir.text())
}

#[test]
fn refusals_name_their_cause() {
    translate(InputKind::SpirV, &assemble(MODULE)).unwrap();
    for (from, to, message) in [
        ("Physical64 OpenCL", "Logical GLSL450", "Vulkan"),
        ("Physical64", "Physical32", "32-bit addresses"),
        ("OpISub %int %n %two", "OpDPdx %int %n", "the instruction OpDPdx is not supported"),
        ("GlobalInvocationId", "FragCoord", "FragCoord"),
        ("OpISub %int %n %two", "OpISub %int %n %nothing", "not a value defined before its use"),
        ("printf %format %format", "printf %format %out", "not a literal"),
        ("OpTypeInt 8 0", "OpTypeInt 24 0", "24-bit"),
    ] {
        let error = translate(InputKind::SpirV, &assemble(&MODULE.replace(from, to))).unwrap_err();
        assert!(error.to_string().contains(message), "{to}: {error}");
    }
    assert!(translate(InputKind::Spir, b"BC\xc0\xde and no more").is_err());
}

#[test]
fn constants_that_double_at_each_step_are_stopped() {
    let doubling = (1..60).map(|n| {
        let less = n - 1;
        format!("%t{n} = OpTypeStruct %t{less} %t{less}\n%c{n} = OpConstantComposite %t{n} %c{less} %c{less}\n")
    });
    let start = "OpMemoryModel Physical64 OpenCL\n%t0 = OpTypeStruct\n%c0 = OpConstantNull %t0\n";
    let error =
        translate(InputKind::SpirV, &assemble(&(start.to_owned() + &String::from_iter(doubling))));
    assert!(error.unwrap_err().to_string().contains("exceeds the limit"));
}

#[test]
fn a_constant_cannot_nest_more_deeply_than_its_type() {
    let text = "OpMemoryModel Physical64 OpenCL\n%int = OpTypeInt 32 0\n%box = OpTypeStruct %int
        %one = OpConstantNull %box\n%two = OpConstantComposite %box %one";
    let error = translate(InputKind::SpirV, &assemble(text)).unwrap_err();
    assert!(error.to_string().contains("has a wrong type"), "{error}");
}

#[test]
fn every_prefix_is_refused() {
    let module = assemble(MODULE);
    (0..module.len()).for_each(|length| {
        assert!(translate(InputKind::SpirV, &module[..length]).is_err(), "{length}")
    });
}

#[test]
fn mutations_are_survived() {
    let module = assemble(MODULE);
    let mut refused = 0;
    for seed in 0..5000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bytes = module.clone();
        for _ in 0..random.usize(1..4) {
            let [at, other] = [(); 2].map(|()| 4 * random.usize(..bytes.len() / 4));
            match random.u8(..5) {
                0 => bytes[at + random.usize(..4)] = random.u8(..),
                1 => bytes[at] = random.u8(..),
                2 => bytes[at] = random.u8(..70),
                3 => bytes[at..][..4].fill(0xff),
                _ => bytes.copy_within(other..other + 4, at),
            }
        }
        let outcome = std::panic::catch_unwind(|| {
            _ = specialize(&bytes, 1, &[0; 4]);
            translate(InputKind::SpirV, &bytes).is_err()
        });
        refused += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(refused > 0);
}
