// `Ship` in the layout `soa`: an array for each scalar.
// 1. Depend on `stridelab` with `default-features = false`.
// 2. Put `#[derive(Clone, Copy, stridelab::Record)]` on the record's struct.
// 3. Put the lines below beside it.

pub type Records = stridelab::Store<Ship, stridelab::Soa>;

pub fn sail_all(records: &mut Records) {
    let mut next = 0usize;
    records.for_each(|p| {
        let i = next;
        next += 1;
        p.position[0] += p.speed + (i % 2) as f32;
    });
}

// `escort` reaches other records. Keep a `stridelab::Handle` to each, and use `get` and `update`, in a loop over the handles:
//     let mut other = get(p.escort); other.speed += 1.0; set(p.escort, other);
