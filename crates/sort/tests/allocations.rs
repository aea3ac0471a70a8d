//! A sort that has seen its input's size allocates nothing. Alone in its binary, since it counts every thread.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use stridelab_memory::Budget;
use stridelab_simd::Isa;
use stridelab_sort::{Engine, Segments, Sort};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        // SAFETY: the caller's promises are the ones needed.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
#[cfg_attr(target_family = "wasm", ignore = "it needs threads")]
fn a_steady_radix_sort_allocates_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<u32> = (0..1 << 19).map(|_| (10.0 + 8.0 * random.f32()).to_bits()).collect();
    let (lens, budget) = (vec![4096; keys.len() / 4096], Budget::unlimited());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.broadcast(|_| rayon::yield_now());
    pool.install(|| {
        let mut engine = Engine::new(keys.len(), &budget);
        let mut sort = |times| {
            (0..times)
                .for_each(|_| _ = engine.sort(Sort::Radix, Isa::best(), Segments::new(&keys, 4096, &lens)).unwrap());
            (ALLOCATIONS.load(Relaxed), budget.used_bytes())
        };
        assert_eq!(sort(5), sort(5));
    });
}
