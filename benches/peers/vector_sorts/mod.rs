//! Keys to an exact order, against the vectorised quicksorts of C++. One thread, as neither has threads of its own.
//!
//! `g++` builds each for this CPU, and finds them through `CPATH`, `LIBRARY_PATH` and `LD_LIBRARY_PATH`.

use std::path::Path;
use std::process::Command;

use libloading::Library;
use stridelab_memory::Budget;
use stridelab_simd::Isa;
use stridelab_sort::{Engine, Segments, Sort};

use crate::patterns::Pattern;
use crate::race::*;

struct Peer {
    name: &'static str,
    library: Library,
}

impl Peer {
    /// `None`, and a row that says why, if it is not installed.
    fn build(name: &'static str, flags: &[&str]) -> Option<Self> {
        let source = format!("{}/peers/vector_sorts/{name}.cpp", env!("CARGO_MANIFEST_DIR"));
        let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.so"));
        let mut compiler = Command::new("g++");
        compiler.args(["-std=c++17", "-O3", "-DNDEBUG", "-march=native", "-shared", "-fPIC", &source]);
        let output = compiler.args(flags).arg("-o").arg(&built).output().unwrap();
        if !output.status.success() {
            println!("| not measured | | {name}: {} | | | |", String::from_utf8_lossy(&output.stderr).lines().next()?);
            return None;
        }
        // SAFETY: loading it runs only the C++ runtime's own set-up.
        Some(Self { name, library: unsafe { Library::new(built) }.unwrap() })
    }

    fn sort(&self, keys: &[u32], room: &mut [u64]) {
        assert_eq!(keys.len(), room.len());
        // SAFETY: that is the function's type, and it writes eight bytes for each key.
        unsafe {
            let sort = self.library.get::<unsafe extern "C" fn(*const u32, usize, *mut u64)>(b"sort").unwrap();
            sort(keys.as_ptr(), keys.len(), room.as_mut_ptr());
        }
    }

    fn order(&self, room: &[u64]) -> Vec<u32> {
        // SAFETY: that is the function's type, and it reads inside `room` for any rank below its length.
        unsafe {
            let at = self.library.get::<unsafe extern "C" fn(usize, usize, *const u64) -> u32>(b"index_at").unwrap();
            (0..room.len()).map(|rank| at(rank, room.len(), room.as_ptr())).collect()
        }
    }
}

pub fn all() {
    let peers = [Peer::build("vqsort", &["-lhwy_contrib", "-lhwy"]), Peer::build("x86-simd-sort", &[])];
    let peers = Vec::from_iter(peers.into_iter().flatten());
    let depths = Vec::from_iter(warmed_up("fountain", "").keys().iter().flat_map(|(_, keys)| keys.iter().copied()));
    for (work, keys) in [("`fountain` 4M", depths), ("random-bits", Pattern::RandomBits.keys(PARTICLES, 1))] {
        let lens = Vec::from_iter(keys.chunks(4096).map(|segment| segment.len() as u32));
        let (input, pool, keys) = (Segments::new(&keys, 4096, &lens), pool(1), &keys);
        let (mut engine, mut rooms) = (Engine::new(0, &Budget::unlimited()), vec![vec![0; keys.len()]; peers.len()]);
        let ours =
            entry("ours", || pool.install(|| timed(|| _ = engine.sort(Sort::Radix, Isa::best(), input).unwrap())));
        let theirs =
            peers.iter().zip(&mut rooms).map(|(peer, room)| entry(peer.name, || timed(|| peer.sort(keys, room))));
        let laps = race(ROUNDS, [ours].into_iter().chain(theirs).collect());
        let sorted = |order: &[u32]| Vec::from_iter(order.iter().map(|&index| keys[index as usize]));
        for ((peer, room), theirs) in peers.iter().zip(&rooms).zip(&laps[1..]) {
            assert!(sorted(&peer.order(room)) == sorted(engine.order()));
            print_row(work, keys.len(), &laps[0], theirs, None);
        }
    }
}
