//! `printf` buffers, recorded and made by hand.

use std::ffi::CString;

use rocclr_core::elfio::PrintfFormat;
use rocclr_core::printf::{Channel, PrintfError, PrintfTable, render_message};

use crate::recording::{bytes, lines, programs};

fn render(formats: &[PrintfFormat], records: &[u8]) -> Result<String, PrintfError> {
    let mut text = Vec::new();
    PrintfTable::new(formats).render(records, |_, piece| text.extend_from_slice(piece))?;
    Ok(String::from_utf8(text).unwrap())
}

fn call(format: &str, arguments: &[&[u8]]) -> Result<String, PrintfError> {
    let argument_sizes = arguments.iter().map(|argument| argument.len() as u32).collect();
    let entry = PrintfFormat { id: 1, argument_sizes, format: format.into() };
    render(&[entry], &[&1u32.to_le_bytes(), &*arguments.concat()].concat())
}

/// What C's rules give where ROCclr prints something else. `i` is the kernel's integer argument.
fn corrected(kernel: &str, i: i32, recorded: &str) -> String {
    let pick = |positive: &str, negative: &str| if i > 0 { positive } else { negative }.to_owned();
    match kernel {
        "p_no_newline" => "no newline".into(),
        "p_loop" => recorded.replace(":\n", ":"),
        "p_flags" => recorded.replace("[+42] [42]", "[+42] [ 42]"),
        "p_lengths" => recorded.replace("249 249", "-7 249"),
        "p_inf_nan" => recorded.replace("infinity", "inf"),
        "p_empty_string" => "<>\n".into(),
        "p_string_of_4" => "<abcd>\n".into(),
        "p_strings" => "one|     two|three   |fo|\n".into(),
        "p_percent" => format!("100% {i}% %d\n"),
        "p_vec_uchar16" => format!("{}\n", vec![format!("{:#x}", i as u8); 16].join(",")),
        "p_hexfloat" => {
            pick("0x1.8p+0 0X1.8P+0 0x1.92p+1\n", "-0x1.02e7fp-13 -0X1.02E7FP-13 0x1.5bp+66\n")
        }
        "p_specials" => {
            pick("inf INF -inf NAN nan -0.000000\n", "-inf -INF inf NAN nan -0.000000\n")
        }
        _ => recorded.into(),
    }
}

#[test]
fn recorded_buffers_print_as_c_says() {
    let programs = programs();
    let launches = lines("printf");
    assert_eq!(launches.len(), 96);
    for line in launches {
        let kernel = line["kernel"].as_str().unwrap();
        let formats = &programs[line["program"].as_str().unwrap()].metadata.printf;
        let i = i32::from_le_bytes(bytes(&line["args"][1]["bytes"]).try_into().unwrap());
        let text = render(formats, &bytes(&line["printf_buffer"]["records"]));
        assert_eq!(
            text,
            Ok(corrected(kernel, i, line["stdout"].as_str().unwrap_or(""))),
            "{kernel}"
        );
    }
}

#[test]
fn upper_case_conversions_vectors_and_empty_output() {
    let value = 1.5f64.to_le_bytes();
    assert_eq!(call("%F %A %%", &[&value, &value]).unwrap(), "1.500000 0X1.8P+0 %");
    let lanes: Vec<u8> = (-8..8i8).map(|lane| lane as u8).collect();
    assert_eq!(call("%v16hhd", &[&lanes]).unwrap(), "-8,-7,-6,-5,-4,-3,-2,-1,0,1,2,3,4,5,6,7");
    assert_eq!(call("%v2hf", &[&[0x00, 0x3e, 0x00, 0xc0]]).unwrap(), "1.500000,-2.000000");
    assert_eq!(call("", &[]).unwrap(), "");
    assert_eq!(render(&[], &[]).unwrap(), "");
}

#[test]
fn bad_formats_and_buffers_are_named() {
    let one = 1u32.to_le_bytes();
    for format in ["%n", "%", "%v5d", "%v2s", "%99999999999d", "%70000d", "%hhhd"] {
        assert_eq!(call(format, &[&one]), Err(PrintfError::Conversion(format.into())));
    }
    assert_eq!(call("%d %x", &[&one]), Err(PrintfError::Argument("%x".into())));
    assert_eq!(render(&[], &one), Err(PrintfError::UnknownFormat(1)));
    let entry = PrintfFormat { id: 1, argument_sizes: vec![u32::MAX; 3], format: vec![] };
    assert_eq!(render(&[entry], &one), Err(PrintfError::Truncated));
}

#[test]
fn hostcall_messages_take_widths_from_their_arguments() {
    let word = |text: &[u8; 8]| u64::from_le_bytes(*text);
    let message = [
        1,
        word(b"%*.*f|%s"),
        word(b"|%lld\0\0\0"),
        -6i64 as u64,
        2,
        0.5f64.to_bits(),
        word(b"ab\0\0\0\0\0\0"),
        u64::MAX,
    ];
    assert_eq!(render_message(&message), Ok((Channel::Stderr, b"0.50  |ab|-1".to_vec())));
}

#[test]
fn random_formats_and_buffers_never_panic() {
    let mut random = fastrand::Rng::with_seed(6);
    let alphabet = b"%%%%-+ #0.*123468vhlzdiouxXfFeEgGaAcspn\xff";
    let mut rendered = 0;
    for _ in 0..50_000 {
        let format = (0..random.usize(..7)).map(|_| alphabet[random.usize(..alphabet.len())]);
        let format = format.collect();
        let argument_sizes = (0..random.usize(..4)).map(|_| random.u32(..5) * 4).collect();
        let mut records = vec![0; random.usize(4..40)];
        random.fill(&mut records);
        records[..4].copy_from_slice(&1u32.to_le_bytes());
        let table = PrintfTable::new(&[PrintfFormat { id: 1, argument_sizes, format }]);
        _ = table.render(&records, |_, text| rendered += usize::from(!text.is_empty()));
    }
    assert!(rendered > 5_000, "{rendered}");
}

#[test]
fn numbers_print_as_the_c_library_prints_them() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5000 {
        // Eighths have ties to round, and random bits have every other class of number.
        let number = match random.u8(..6) {
            0 => f64::from(random.i16(..)) / 8.0,
            1 => f64::from((random.f32() - 0.5) * 10f32.powi(random.i32(-9..14))),
            2 => f64::from(f32::from_bits(random.u32(..))),
            3 => f64::from(10f32.powi(random.i32(-9..14)) * (1.0 - random.f32() * 1e-5)),
            4 => [0.0, -0.0, 5e-324, f64::INFINITY, -f64::NAN][random.usize(..5)],
            _ => f64::from_bits(random.u64(..)),
        };
        let flags: String = "-0+ #".chars().filter(|_| random.u8(..4) == 0).collect();
        let width = ["", "1", "9", "30"][random.usize(..4)];
        let precision = ["", "", ".0", ".1", ".2", ".5", ".12", ".40", ".1200"][random.usize(..9)];
        for conversion in ["f", "e", "E", "g", "G", "a", "A", "d", "hhd", "lu", "lx", "hX", "lo"] {
            // With `#`, glibc loses the zeros of a `%g` that rounds up to a power of ten.
            let flags = flags.replace('#', if "gG".contains(conversion) { "" } else { "#" });
            let format = CString::new(format!("%{flags}{width}{precision}{conversion}")).unwrap();
            let mut wanted = [0u8; 1600];
            let (to, room, how) = (wanted.as_mut_ptr().cast(), wanted.len(), format.as_ptr());
            // SAFETY: the buffer's size is given, and each conversion gets its kind of argument.
            let length = unsafe {
                match "feEgGaA".contains(conversion) {
                    true => libc::snprintf(to, room, how, number),
                    false => libc::snprintf(to, room, how, number.to_bits()),
                }
            };
            let got = call(format.to_str().unwrap(), &[&number.to_le_bytes()]).unwrap();
            assert_eq!(
                got,
                str::from_utf8(&wanted[..length as usize]).unwrap(),
                "{number:e} as {format:?}"
            );
        }
    }
}

#[test]
fn the_text_before_a_bad_record_is_printed_and_none_of_its_own() {
    let entry =
        |id, format: &str| PrintfFormat { id, argument_sizes: vec![], format: format.into() };
    let table = PrintfTable::new(&[entry(1, "good\n"), entry(2, "bad %d")]);
    let (records, mut text) = ([vec![1u32; 30_000], vec![2], vec![1; 20_000]].concat(), Vec::new());
    let outcome =
        table.render(bytemuck::cast_slice(&records), |_, part| text.extend_from_slice(part));
    assert_eq!(outcome, Err(PrintfError::Argument("%d".into())));
    assert!(text == b"good\n".repeat(30_000));
}

#[test]
fn a_large_buffer_is_printed_in_order() {
    let entry = PrintfFormat { id: 1, argument_sizes: vec![4, 4], format: "%u%90c".into() };
    let records: Vec<u32> = (0..100_000).flat_map(|number| [1, number, 10]).collect();
    let text = render(&[entry], bytemuck::cast_slice(&records)).unwrap();
    assert!(text.lines().map(|line| line.trim().parse::<u32>().unwrap()).eq(0..100_000));
}
