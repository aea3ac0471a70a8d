//! An order book in the store: `cargo run --release --no-default-features --example market`.

use stridelab::{Deletion, Layout, Record, Sorter, Store, Strategy, column_of};

#[derive(Clone, Copy, Debug, Record)]
struct Order {
    price: f32,
    seconds_left: u32,
    #[record(cold)]
    account: u64,
    #[record(cold)]
    note: [u8; 32],
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Orders arrive one at a time, which suits whole records.
    let mut book = Store::new(1_000_000, Strategy::default().with_layout(Layout::Aos))?;
    let mut random = fastrand::Rng::with_seed(7);
    for account in 1..=200_000 {
        book.insert(Order {
            price: 90.0 + 20.0 * random.f32(),
            seconds_left: random.u32(1..120),
            account,
            note: [0; 32],
        })?;
    }
    let patient = book.insert(Order { price: 95.0, seconds_left: 600, account: 0, note: [0; 32] })?;
    let hasty = book.insert(Order { price: 99.0, seconds_left: 5, account: 0, note: [0; 32] })?;

    // The clock touches 4 of each order's 48 bytes, which suits columns.
    book.migrate(Strategy::default().with_layout(Layout::Soa).with_deletion(Deletion::Swap))?;
    for _ in 0..60 {
        for chunk in book.chunks_mut() {
            let mut seconds = chunk.column_mut(column_of!(Order, seconds_left));
            seconds.iter_mut().for_each(|left| *left = left.saturating_sub(1));
        }
    }
    book.retain(|_, order| order.seconds_left > 0);
    println!("{} orders are open after a minute, in {} bytes", book.len(), book.committed_bytes());

    book.update(patient, |order| order.price = 89.5);
    println!("the hasty order is {}", if book.contains(hasty) { "open" } else { "gone" });

    let (handles, prices): (Vec<_>, Vec<f32>) = book.iter().map(|(handle, order)| (handle, order.price)).unzip();
    for order in Sorter::new().order(&prices)?[..3].iter().filter_map(|&index| book.get(handles[index as usize])) {
        println!("account {:6} asks {:.4}", order.account, order.price);
    }
    Ok(())
}
