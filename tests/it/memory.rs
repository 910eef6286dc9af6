//! Copies, fills and views.

use rocclr::{Grid, Pitched, args};

use crate::support::{gpus, opencl};

#[test]
fn views_copy_and_fill_their_own_part() {
    for gpu in gpus() {
        let stream = gpu.stream().unwrap();
        let all = stream.upload(&[0u16, 1, 2, 3, 4, 5, 6, 7]).unwrap();
        stream.copy(&all.slice(1..5).unwrap(), &all.slice(0..4).unwrap()).unwrap();
        stream.fill(&all.slice(6..8).unwrap().bytes(), &[9, 0]).unwrap();
        assert_eq!(stream.download(&all).unwrap(), [0, 0, 1, 2, 3, 5, 9, 9]);

        let large = gpu.alloc::<u32>(300_000).unwrap();
        stream.fill(&large, &[1, 2, 3]).unwrap();
        assert!(stream.download(&large).unwrap().chunks(3).all(|three| three == [1, 2, 3]));
        assert!(stream.download(&gpu.alloc::<u8>(0).unwrap()).unwrap().is_empty());
    }
}

#[test]
fn boxes_follow_their_pitches() {
    for gpu in gpus() {
        let stream = gpu.stream().unwrap();
        let cube = stream.upload(&(0..64u8).collect::<Vec<_>>()).unwrap();
        let inner = Pitched { offset: 21, row_pitch: 4, slice_pitch: 16 };
        let mut host = [0; 8];
        stream.read_box(&cube, inner, &mut host, Pitched::dense([2; 3]), [2; 3]).unwrap();
        assert_eq!(host, [21, 22, 25, 26, 37, 38, 41, 42]);
        stream.copy_box(&cube, Pitched::dense([2; 3]), &cube, inner, [2; 3]).unwrap();
        assert_eq!(stream.download(&cube).unwrap()[..9], [21, 22, 25, 26, 37, 38, 41, 42, 8]);
    }
}

#[test]
fn nothing_reaches_past_a_buffer() {
    for gpu in gpus() {
        let (stream, buffer) = (gpu.stream().unwrap(), gpu.alloc::<u8>(6).unwrap());
        assert!(buffer.slice(4..7).is_err());
        assert!(buffer.cast::<u32>().is_err());
        assert!(buffer.slice(1..5).unwrap().cast::<u32>().is_err());
        assert!(stream.write(&buffer, &[1; 7]).is_err());
        assert!(stream.fill(&buffer, &[1; 4]).is_err());
        assert!(stream.fill(&buffer, &[]).is_err());
        let wild = Pitched { offset: 0, row_pitch: usize::MAX, slice_pitch: 0 };
        assert!(
            stream.write_box(&buffer, wild, &[1; 6], Pitched::dense([2, 3, 1]), [2, 3, 1]).is_err()
        );
        assert!(
            gpu.alloc::<u64>(usize::MAX / 4)
                .unwrap_err()
                .to_string()
                .contains("out of device memory")
        );
        assert_eq!(stream.download(&buffer).unwrap(), [0; 6]);
    }
}

#[test]
fn jobs_that_threads_share_leave_no_seam() {
    for gpu in gpus() {
        let (stream, count) = (gpu.stream().unwrap(), 3 * 1_500_001);
        let numbers = Vec::from_iter(0..count as u32);
        let (from, to) = (stream.upload(&numbers).unwrap(), gpu.alloc(count + 1).unwrap());
        stream.copy(&to.slice(0..count).unwrap(), &from).unwrap();
        assert!(stream.download(&to).unwrap() == [&numbers[..], &[0]].concat());
        stream.fill(&to.slice(0..count).unwrap(), &[1, 2, 3]).unwrap();
        assert!(stream.download(&to).unwrap() == [[1, 2, 3].repeat(count / 3), vec![0]].concat());
    }
}

#[test]
fn lanes_that_compare_and_swap_one_word_take_turns() {
    let source = "kernel void test(global uint *word, global uint *values) {
        uint id = get_global_id(0);
        values[id] = atomic_cmpxchg(word, values[id], id + 1);
    }";
    let mut random = fastrand::Rng::with_seed(3);
    for bench in opencl(source, "") {
        for _ in 0..50 {
            // Lane n writes n + 1, so each expects the first value or that of a lane near it.
            let expected: Vec<_> =
                (0..64u32).map(|id| id.saturating_sub(random.u32(..3))).collect();
            let (word, values) = (bench.zeros::<u32>(1), bench.stream.upload(&expected).unwrap());
            bench.run("test", Grid::blocks(1, 64), args![word, values]);
            let found = bench.read(&values);
            let winners: Vec<_> = (0..64).filter(|&id| found[id] == expected[id]).collect();
            let history: Vec<_> =
                [0].into_iter().chain(winners.iter().map(|&id| id as u32 + 1)).collect();
            assert!(
                winners.iter().zip(&history).all(|(&id, &before)| found[id] == before),
                "{found:?}"
            );
            assert!(found.iter().all(|value| history.contains(value)), "{found:?}");
            assert_eq!(bench.read(&word).last(), history.last());
        }
    }
}
