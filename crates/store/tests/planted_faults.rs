//! Sanitizers see nothing of mapped memory, so a guard page ends every mapping. A planted overrun must hit it.
#![cfg(unix)]
#![allow(unsafe_code)]

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use stridelab_memory::{Budget, Buffer};
use stridelab_store::{Allocation, Layout, Store, Strategy};

#[derive(Clone, Copy, stridelab_store::Record)]
#[record(crate = stridelab_store)]
struct Row {
    bytes: [u8; 64],
}

/// Writes the byte that lies `beyond` the last one of some memory.
fn write_at_the_end(memory: &str, beyond: usize) {
    let (mut heap, mut buffer) = (vec![0u8; 100], Buffer::<u8>::new(1 << 16, &Budget::unlimited()));
    let strategy = Strategy::default().with_layout(Layout::Aos).with_allocation(Allocation::Fixed);
    let mut store = Store::<Row>::new(4096, strategy).unwrap();
    store.insert(Row { bytes: [0; 64] }).unwrap();
    let last = match memory {
        "heap" => heap.as_mut_ptr().wrapping_add(99),
        "buffer" => buffer.scratch(1 << 16).unwrap().as_mut_ptr().wrapping_add(0xffff),
        _ => std::ptr::with_exposed_provenance_mut(store.slots().address(0, 4095) + 63),
    };
    // SAFETY: none unless `beyond` is zero; that is the planted fault, in a process that is there to die of it.
    unsafe { last.wrapping_add(beyond).write_volatile(1) };
}

/// Has a loop's threads add to one counter, with no lock.
fn race() {
    static mut COUNT: u64 = 0;
    let mut store = Store::<Row>::default();
    store.insert_many(1 << 18, Row { bytes: [0; 64] }, |_, _| ()).unwrap();
    let threads = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    // SAFETY: none; that is the planted fault, in a process that is there to report it.
    threads.install(|| store.par_for_each(|_| unsafe { (&raw mut COUNT).write_volatile(COUNT + 1) }));
}

/// Runs itself again to overrun. `scripts/sanitize` asks it for the faults that only a sanitizer sees.
#[test]
fn a_planted_overrun_is_caught() {
    match std::env::var("FAULT").as_deref() {
        Ok("race") => return race(),
        Ok(memory) => return write_at_the_end(memory, 1),
        Err(_) => {}
    }
    for memory in ["buffer", "store"] {
        write_at_the_end(memory, 0);
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.envs(["ASAN_OPTIONS", "TSAN_OPTIONS"].map(|options| (options, "handle_segv=0")));
        let output = again.env("FAULT", memory).output().unwrap();
        assert!(output.status.signal().is_some(), "{memory}: {output:?}");
    }
}
