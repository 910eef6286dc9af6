//! The parser's rules. The recordings of AMD's runtime are replayed in the `rocclr` crate's tests.

use rocclr_options::{
    Call, Dumps, Environment, Error, LinkInput, Math, Options, Problem, Topic, help, merge, specs,
};

fn build(text: &str) -> Options {
    Options::parse(Call::Build, text).unwrap()
}

fn refusal(call: Call, text: &str) -> Error {
    Options::parse(call, text).unwrap_err()
}

#[test]
fn quotes_and_white_space() {
    let table: [(&str, &[&str]); 14] = [
        ("\u{feff}-DA\t-DB\r\n-w\n", &["-DA", "-DB", "-w"]),
        (r#"-DA="xy""#, &[r#"-DA="xy""#]),
        (r#"-DA="x y" -DB="z""#, &[r#"-DA="x y""#, r#"-DB="z""#]),
        (r#"-D "A=x y""#, &["-DA=x y"]),
        (r#"-D "A=\"x y\"""#, &[r#"-DA="x y""#]),
        (r#"-DA="say \"x y\"""#, &[r#"-DA="say \"x y\"""#]),
        ("-DA=' '", &["-DA=' '"]),
        (r#"-DQ='"' -DA="x y""#, &[r#"-DQ='"'"#, r#"-DA="x y""#]),
        (r#"-I/opt/"my dir"/inc"#, &["-I/opt/my dir/inc"]),
        (r#"-I "C:\my dir\" -I 'a b' -I a\ b"#, &[r"-IC:\my dir\", "-Ia b", "-Ia b"]),
        (r"-I C:\dir\ -I 'a b'", &[r"-IC:\dir\", "-Ia b"]),
        // AMD's parser takes these, so they keep its meaning.
        (r#"-DA="x -DB=y""#, &[r#"-DA="x"#, r#"-DB=y""#]),
        ("-Wf,-DT=unsigned,int,-include,a.h", &["-DT=unsigned int", "-include", "a.h"]),
        ("junk -DA -ignore-env -DB", &["-DB"]),
    ];
    for (text, args) in table {
        assert_eq!(build(text).clang_args(), args, "{text}");
    }
    assert_eq!(build("-Wb,-a=x,y,-mllvm,-b").llvm_args(), ["-a=x,y", "-b"]);
    assert_eq!(build(r#"-save-temps="my dir/x""#).dump_prefix(), "my dir/x");
}

#[test]
fn a_list_has_no_special_characters() {
    let options = Options::parse(Call::Build, ["-I", "my \"dir", "", "-DA=\"x\" -w"]).unwrap();
    assert_eq!(options.clang_args(), ["-Imy \"dir", "-DA=\"x\" -w"]);
    assert_eq!(Options::parse(Call::Build, ["-w", "-w -g"]).unwrap_err().token(), "-w -g");
}

#[test]
fn errors_point_at_the_token_and_suggest() {
    let table = [
        ("-w -cl-fast-relaxed-maths -g", "-cl-fast-relaxed-maths", Some("-cl-fast-relaxed-math")),
        ("--cl-std=CL2.0", "--cl-std=CL2.0", Some("-cl-std=CL2.0")),
        ("-fno-bin-sorce", "-fno-bin-sorce", Some("-fno-bin-source")),
        ("-werror", "-werror", Some("-Werror")),
        ("-Wall", "-Wall", Some("-Wf,-Wall")),
        ("-zzzzzz", "-zzzzzz", None),
        ("-I my dir", "dir", None),
        ("-DA -x c", "-x c", None),
        ("-DA\0B", "-DA\0B", None),
    ];
    for (text, token, suggestion) in table {
        let error = refusal(Call::Build, text);
        assert_eq!((error.token(), error.suggestion().as_deref()), (token, suggestion));
    }
    let message = refusal(Call::Build, "-Dé\t-licm=2").to_string();
    assert_eq!(
        message,
        "`-licm=2` has the wrong form; write -licm=0|1\n  -Dé -licm=2\n      ^^^^^^^"
    );
}

#[test]
fn links_take_their_own_options() {
    for (text, problem) in [
        ("-O2", Problem::NotForLinking),
        ("-create-library -g -cl-finite-math-only", Problem::MixedLink),
        ("-enable-link-options", Problem::NeedsCreateLibrary),
    ] {
        assert_eq!(refusal(Call::Link, text).problem, problem);
    }
    let count = |takes: fn(&rocclr_options::Spec) -> bool| {
        specs().iter().filter(|spec| takes(spec)).count()
    };
    assert_eq!(
        (specs().len(), count(|spec| spec.links_executable()), count(|spec| spec.links_library())),
        (140, 21, 4)
    );
}

#[test]
fn equality_goes_by_meaning() {
    for (one, other) in [
        ("", "-O3 -cl-std=CL1.2 -code-object-version=5 -licm=1 -fbin-llvmir -dump-prefix=_temp"),
        ("", "-cl-kernel-arg-info -fsanitize=address -use-opt=x -kernel= -srt=0200"),
        ("-O0 -w", "-w -O1 -cl-opt-disable -w"),
        ("-cl-fast-relaxed-math", "-cl-mad-enable -cl-finite-math-only -cl-fast-relaxed-math"),
        ("-save-temps=p", "-dump-flags=0x187f -dump-prefix=p"),
    ] {
        assert_eq!(build(one), build(other));
    }
    for (one, other, equal_for_linking) in [
        ("-DA -DB", "-DB -DA", true),
        ("-Ia", "", true),
        ("-Wb,-a -Wb,-b", "-Wb,-b -Wb,-a", false),
        ("-wgs=64", "-wgs=64,2", false),
        ("-fno-bin-exe", "", false),
        ("-cl-std=CL1.1", "", false),
    ] {
        assert_ne!(build(one), build(other));
        assert_eq!(build(one).equal_for_linking(&build(other)), equal_for_linking);
    }
}

#[test]
fn the_environment_is_appended_and_blamed() {
    let environment = Environment::from_lookup(|name| match name {
        "AMD_OCL_BUILD_OPTIONS_APPEND" => Some("-DC".into()),
        "AMD_OCL_BUILD_OPTIONS" => Some("-DB".into()),
        "AMD_OCL_LINK_OPTIONS" => Some("-bogus".into()),
        _ => None,
    });
    assert_eq!(environment.parse(Call::Build, ["-DA"]).unwrap().to_string(), "-DA -DB -DC");
    assert_eq!(
        environment.parse(Call::Link, "").unwrap_err().variable,
        Some("AMD_OCL_LINK_OPTIONS")
    );
    environment.parse(Call::Link, "-ignore-env").unwrap();
}

#[test]
fn merging_relaxes_math_only_as_far_as_every_input_allows() {
    let (fast, finite) =
        (build("-O1 -cl-fast-relaxed-math -cl-mad-enable"), build("-cl-mad-enable"));
    let link = Options::parse(Call::Link, "-cl-denorms-are-zero -save-temps-all").unwrap();
    for (takes_link_options, math) in
        [(true, Math::MAD | Math::DENORMS_ARE_ZERO), (false, Math::MAD)]
    {
        let inputs = [
            LinkInput { options: &fast, takes_link_options: true },
            LinkInput { options: &finite, takes_link_options },
        ];
        let merged = merge(&inputs, &link);
        assert!(merged.mixed);
        assert_eq!(
            (merged.options.math(), merged.options.opt_level(), merged.options.dumps()),
            (math, '1', Dumps::all())
        );
    }
}

#[test]
fn confining_keeps_only_what_shapes_code() {
    let (kept, refused) =
        build("-O1 -o x -buildlog=x -Wb,-a=1 -Wb,-a=x -Wf,-fno-builtin -Wf,-fplugin=x").confined();
    assert_eq!(
        (&*kept.to_string(), refused),
        ("-O1 -Wb,-a=1 -Wf,-fno-builtin", vec!["-Wb,-a=x".into(), "-Wf,-fplugin=x".into()])
    );
    let (kept, refused) =
        Options::from_clang(["-O2", "-Xclang", "-load", "-mllvm", "-a=2", "-mllvm", "-load=x"])
            .confined();
    assert_eq!((&*kept.to_string(), refused), ("-O2 -mllvm -a=2", vec!["-mllvm -load=x".into()]));
}

#[test]
fn help_covers_the_table() {
    let all = help(Topic::All);
    assert!(specs().iter().all(|spec| all.contains(&spec.usage())));
    assert_eq!(all, help(Topic::Public) + &help(Topic::Support));
    assert_eq!(build("-h=support").help(), Some(Topic::Support));
}

#[test]
fn random_strings_never_panic_and_survive_being_written_back() {
    const PIECES: [&str; 22] = [
        " ", " ", " ", " ", "\t", "=", "=", "=1", "\"", "'", "\\", ",", "-", "x", "é", "0", "no-",
        "-f", "clc", "CL2.0", " -D", " -I",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for _ in 0..100_000 {
        let mut text = String::new();
        for _ in 0..random.usize(1..8) {
            let is_name = text.is_empty() || random.u8(..4) == 0;
            text += if is_name {
                random.choice(specs()).unwrap().name()
            } else {
                random.choice(PIECES).unwrap()
            };
        }
        match Options::parse(Call::Build, &text) {
            Ok(options) => {
                accepted += 1;
                assert_eq!(
                    Options::parse(Call::Build, options.to_args()).as_ref(),
                    Ok(&options),
                    "{text:?}"
                );
            }
            Err(error) => assert!(
                !error.token().is_empty()
                    && (random.u8(..50) > 0 || !error.to_string().contains('\t'))
            ),
        }
    }
    assert!(accepted > 5000, "{accepted}");
}
