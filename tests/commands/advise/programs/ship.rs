#[derive(Clone, Copy)]
pub enum Order {
    Idle,
    Go(f32, u8),
    Wait(u16),
}

#[derive(Clone, Copy)]
pub struct Ship {
    pub position: [f32; 3],
    pub speed: f32,
    pub order: Order,
    pub escort: u32,
    pub cargo: [u8; 40],
}

pub fn launch(i: usize, n: usize) -> Ship {
    let order = [Order::Idle, Order::Go(0.5, 1), Order::Wait(1)][i % 3];
    Ship { position: [i as f32; 3], speed: 2.0, order, escort: ((i + 1) % n) as u32, cargo: [7; 40] }
}

pub fn obey(ship: &mut Ship) {
    ship.order = match ship.order {
        Order::Idle => Order::Go(ship.speed, 2),
        Order::Go(_, turns) => Order::Wait(turns.into()),
        Order::Wait(_) => Order::Idle,
    };
}

pub struct Owner {
    pub x: f32,
    pub name: String,
}

fn main() {}
