//! Replays every recorded launch. Where ROCclr is at fault, the right value is asserted instead.

use std::collections::BTreeMap;

use rocclr_core::elfio::{ArgumentKind, HiddenKind};
use rocclr_core::launch::{
    Argument, DispatchPacket, Environment, Grid, Placement, QueueAddresses, Refusal, Signature,
};
use serde_json::Value;

use crate::recording::{bytes, lines, programs};

const FILES: [&str; 7] =
    ["grid", "no_local_size", "attributes", "local", "values", "private", "printf"];
const PLACEMENT: Placement = Placement { kernel_object: 0xc0de_0000, kernarg_address: 0xa465_0000 };

fn address(symbol: &str) -> u64 {
    let known = ["out", "buf1", "buf2", "queue", "printf_buffer"];
    0x7f00_0000_0000 + ((known.iter().position(|&name| name == symbol).unwrap() as u64) << 32)
}

fn sizes(list: &Value) -> Option<Vec<usize>> {
    serde_json::from_value(list.clone()).unwrap()
}

fn status(refusal: &Refusal) -> i64 {
    match refusal {
        Refusal::LocalMemory { .. } => -5,
        Refusal::ArgumentSize { .. } | Refusal::EmptyLocal { .. } => -51,
        Refusal::Dimensions(_) => -53,
        Refusal::EmptyGroup(_)
        | Refusal::GroupTooLarge { .. }
        | Refusal::NotRequiredSize { .. }
        | Refusal::NotUniform { .. } => -54,
        Refusal::GlobalSize(_) => -63,
        other => panic!("no recording has the refusal {other}"),
    }
}

fn prepare(signature: &Signature, line: &Value) -> Result<(DispatchPacket, Vec<u8>), Refusal> {
    let listed = line["args"].as_array().unwrap();
    let values: Vec<_> = listed.iter().map(|argument| argument.get("bytes").map(bytes)).collect();
    let arguments = listed.iter().zip(&values).map(|(argument, value)| {
        match (value, argument["local"].as_u64(), argument["buffer"].as_str()) {
            (Some(value), ..) => Argument::bytes(value),
            (_, Some(size), _) => Argument::Local(size as usize),
            (.., Some(name)) => {
                Argument::pointer(address(name) + argument["origin"].as_u64().unwrap_or(0))
            }
            _ => Argument::pointer(0),
        }
    });
    let arguments: Vec<_> = arguments.collect();
    for (index, argument) in arguments.iter().enumerate() {
        if let Err(refusal) = signature.check_argument(index, argument) {
            assert_eq!(line["set_arg_error"]["index"], index, "{line}");
            return Err(refusal);
        }
    }

    let mut grid = Grid::new(&*sizes(&line["global"]).unwrap());
    grid = sizes(&line["local"]).map_or(grid, |size| grid.local(&*size));
    grid = sizes(&line["offset"]).map_or(grid, |first| grid.offset(&*first));
    let environment = Environment {
        queue: QueueAddresses { queue: address("queue"), ..QueueAddresses::default() },
        printf_buffer: address("printf_buffer"),
        ..Environment::default()
    };
    let mut kernarg = vec![0xaa; signature.kernarg_size()];
    let packet = signature.prepare(&grid, &arguments, &environment, PLACEMENT, &mut kernarg);
    Ok((packet.map_err(|error| error.reason)?, kernarg))
}

fn recorded(line: &Value) -> (DispatchPacket, Vec<u8>) {
    let packet = &line["packet"];
    let number = |field: &str| packet[field].as_u64().unwrap();
    let mut kernarg = bytes(&line["kernarg"]);
    for entry in line["addresses"].as_array().unwrap() {
        let value = address(entry["symbol"].as_str().unwrap()) + entry["addend"].as_u64().unwrap();
        kernarg[entry["offset"].as_u64().unwrap() as usize..][..8]
            .copy_from_slice(&value.to_le_bytes());
    }
    let packet = DispatchPacket {
        header: number("header") as u16,
        setup: number("setup") as u16,
        workgroup_size: serde_json::from_value(packet["workgroup_size"].clone()).unwrap(),
        reserved0: number("reserved0") as u16,
        grid_size: serde_json::from_value(packet["grid_size"].clone()).unwrap(),
        private_segment_size: number("private_segment_size") as u32,
        group_segment_size: number("group_segment_size") as u32,
        kernel_object: PLACEMENT.kernel_object,
        kernarg_address: PLACEMENT.kernarg_address,
        reserved2: number("reserved2"),
        completion_signal: 0,
    };
    (packet, kernarg)
}

/// Compares one launch, and names the fault of ROCclr's that explains a difference.
fn replay(signature: &Signature, line: &Value) -> &'static str {
    let kernel = signature.metadata();
    let recorded_status = line["status"].as_i64().or(line["set_arg_error"]["status"].as_i64());
    let ours = match (prepare(signature, line), recorded_status.unwrap()) {
        (Ok(ours), 0) => ours,
        (Err(Refusal::NotUniform { .. }), 0) => {
            assert!(kernel.reqd_workgroup_size.is_some() && line["local"].is_null(), "{line}");
            assert!(!line["program"].as_str().unwrap().ends_with("cl20"), "{line}");
            return "a required size that does not divide a uniform grid is refused";
        }
        (Err(Refusal::NotRequiredSize { .. }), 0) => {
            assert_ne!(
                kernel.reqd_workgroup_size,
                Some(recorded(line).0.workgroup_size.map(u32::from))
            );
            return "a grid that lacks a dimension of the required size is refused";
        }
        // OpenCL asks for CL_INVALID_KERNEL_ARGS here.
        (Err(Refusal::ArgumentCount { given: 2, expected: 3, .. }), 0) => {
            assert_eq!(kernel.name, "odd_tail");
            return "an argument that was never set is refused";
        }
        (Err(refusal), wanted) => {
            assert_eq!(status(&refusal), wanted, "{refusal}: {line}");
            return "same";
        }
        (Ok((packet, _)), wanted) => {
            // 13 fixed bytes, then areas aligned to 128, 32, 16, 2 and 1, the last four of a byte.
            assert_eq!((&*kernel.name, wanted), ("falling_static13", -5), "{line}");
            let first = line["args"][1]["local"].as_u64().unwrap() as u32;
            assert_eq!(packet.group_segment_size, (128 + first).next_multiple_of(32) + 20);
            assert!(packet.group_segment_size <= 65536);
            return "LDS that fits is accepted";
        }
    };

    let (mut packet, mut kernarg) = recorded(line);
    let mut verdict = "same";
    if kernel.uses_dynamic_stack {
        assert_eq!(packet.private_segment_size, kernel.private_segment_fixed_size.max(16384));
        packet.private_segment_size = kernel.private_segment_fixed_size + 16384;
        verdict = "a dynamic stack is added to the fixed size";
    }
    let dynamic_lds = packet.group_segment_size - kernel.group_segment_fixed_size;
    let kind = ArgumentKind::Hidden(HiddenKind::DynamicLdsSize);
    if let Some(field) = kernel.arguments.iter().find(|a| a.kind == kind && dynamic_lds > 0) {
        kernarg[field.offset as usize..][..4].copy_from_slice(&dynamic_lds.to_le_bytes());
        verdict = "the dynamic LDS size is written";
    }
    assert_eq!(ours, (packet, kernarg), "{line}");
    verdict
}

#[test]
fn every_recorded_launch_replays() {
    let programs = programs();
    let mut verdicts = BTreeMap::new();
    for line in FILES.into_iter().flat_map(lines) {
        let program = &programs[line["program"].as_str().unwrap()];
        let signature = program.signature(line["kernel"].as_str().unwrap());
        *verdicts.entry(replay(&signature, &line)).or_insert(0) += 1;
    }
    println!("{verdicts:#?}");
    assert_eq!(verdicts.values().sum::<u32>(), 1163);
}

#[test]
fn work_group_queries_agree() {
    for program in programs().values() {
        for (name, answers) in program.line["kernel_info"].as_object().unwrap() {
            let info = program.signature(name).work_group_info();
            assert_eq!(answers["work_group_size"], info.max_size, "{name}");
            let required = serde_json::json!(info.required_size.unwrap_or_default());
            assert_eq!(answers["compile_work_group_size"], required, "{name}");
            assert_eq!(answers["preferred_work_group_size_multiple"], info.wave_size, "{name}");
            assert_eq!(answers["private_mem_size"], info.private_bytes, "{name}");
            // ROCclr pads the fixed LDS to 128 bytes here, though not in the packet.
            assert_eq!(answers["local_mem_size"], info.local_bytes.next_multiple_of(128), "{name}");
        }
    }
}
