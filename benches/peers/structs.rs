//! Structs and passes as real Rust, in AoS, SoA and AoSoA8, each with the file that describes it to `advise`.

use crate::handwritten::with_avx2;

pub trait Frame {
    fn frame(&mut self);
    fn digest(&self) -> u64;
}

pub struct ByHand {
    pub name: &'static str,
    pub file: &'static str,
    pub record_bytes: usize,
    pub forms: fn(usize) -> [Box<dyn Frame>; 3],
}

trait Value: bytemuck::Pod {
    /// Varied, but in stretches, so that branches on it are predictable.
    fn of(record: usize) -> Self;
}

impl Value for f32 {
    fn of(record: usize) -> Self {
        1.0 + (record % 1021) as f32 / 1024.0
    }
}

macro_rules! integers {
    ($($integer:ty),+) => {$(
        impl Value for $integer {
            fn of(record: usize) -> Self {
                (record / 256 % 7) as Self
            }
        }
    )+};
}
integers!(u8, u16, u32, u64);

impl<const N: usize> Value for [u8; N] {
    fn of(record: usize) -> Self {
        [record as u8; N]
    }
}

/// The user's references to records: shuffled ids, each checked against its generation.
struct Handles {
    handles: Vec<(u32, u32)>,
    generations: Vec<u32>,
    next: usize,
}

impl Handles {
    fn new(count: usize) -> Self {
        let mut handles: Vec<_> = (0..count as u32).map(|id| (id, 1)).collect();
        fastrand::Rng::with_seed(0).shuffle(&mut handles);
        Self { handles, generations: vec![1; count], next: 0 }
    }

    /// Another share of the records each time.
    fn some(&mut self, share: f64) -> impl Iterator<Item = usize> {
        let len = (self.handles.len() as f64 * share) as usize;
        self.next = (self.next + len) % (self.handles.len() - len + 1);
        let live = self.handles[self.next..][..len]
            .iter()
            .filter(|&&(id, generation)| self.generations[id as usize] == generation);
        live.map(|&(id, _)| id as usize)
    }
}

/// In a pass's body, each listed field is a `&mut` to one record's value.
macro_rules! by_hand {
    (
        $name:ident { $($field:ident: $type:ty),+ }
        $(sweep ($($used:ident: $used_type:ty),+) $body:block)+
        $(visit $share:literal ($($visited:ident),+) $visit:block)?
        $file:literal
    ) => {
        pub mod $name {
            use super::*;

            #[repr(C)]
            struct Record { $($field: $type),+ }
            #[repr(C, align(32))]
            struct Tile { $($field: [$type; 8]),+ }
            struct Columns { $($field: Vec<$type>),+ }
            #[allow(dead_code, reason = "not every struct has a pass through handles")]
            struct Form<T>(T, Handles);

            fn hash(bytes: &[u8]) -> u64 {
                bytes.iter().fold(0u64, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into())) >> 32
            }

            impl Frame for Form<Vec<Record>> {
                fn frame(&mut self) {
                    $(for Record { $($used),+, .. } in &mut self.0 $body)+
                    $(for id in self.1.some($share) {
                        let Record { $($visited),+, .. } = &mut self.0[id];
                        $visit
                    })?
                }

                fn digest(&self) -> u64 {
                    self.0.iter().map(|record| 0 $(+ hash(bytemuck::bytes_of(&record.$field)))+).sum()
                }
            }

            impl Frame for Form<Columns> {
                fn frame(&mut self) {
                    $({
                        // As arguments, the slices are known not to overlap.
                        #[inline(always)]
                        #[allow(clippy::too_many_arguments)]
                        fn sweep(len: usize, $($used: &mut [$used_type]),+) {
                            $(let $used = &mut $used[..len];)+
                            for index in 0..len {
                                $(let $used = &mut $used[index];)+
                                $body
                            }
                        }
                        let len = self.1.handles.len();
                        with_avx2(#[inline(always)] || sweep(len, $(&mut self.0.$used),+));
                    })+
                    $(for id in self.1.some($share) {
                        $(let $visited = &mut self.0.$visited[id];)+
                        $visit
                    })?
                }

                fn digest(&self) -> u64 {
                    0 $(+ self.0.$field.iter().map(|value| hash(bytemuck::bytes_of(value))).sum::<u64>())+
                }
            }

            impl Frame for Form<Vec<Tile>> {
                fn frame(&mut self) {
                    $(with_avx2(#[inline(always)] || {
                        for tile in &mut self.0 {
                            for lane in 0..8 {
                                $(let $used = &mut tile.$used[lane];)+
                                $body
                            }
                        }
                    });)+
                    $(for id in self.1.some($share) {
                        let tile = &mut self.0[id / 8];
                        $(let $visited = &mut tile.$visited[id % 8];)+
                        $visit
                    })?
                }

                fn digest(&self) -> u64 {
                    self.0.iter().map(|tile| 0 $(+ tile.$field.iter().map(|value| hash(bytemuck::bytes_of(value))).sum::<u64>())+).sum()
                }
            }

            pub const BY_HAND: ByHand = ByHand {
                name: stringify!($name),
                file: $file,
                record_bytes: size_of::<Record>(),
                forms: |count| {
                    let records = (0..count).map(|id| Record { $($field: Value::of(id)),+ });
                    let columns = Columns { $($field: (0..count).map(Value::of).collect()),+ };
                    let tiles = (0..count / 8).map(|tile| Tile { $($field: std::array::from_fn(|lane| Value::of(8 * tile + lane))),+ });
                    [
                        Box::new(Form(Vec::from_iter(records), Handles::new(count))),
                        Box::new(Form(columns, Handles::new(count))),
                        Box::new(Form(Vec::from_iter(tiles), Handles::new(count))),
                    ]
                },
            };
        }
    };
}

by_hand! {
    boid { x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, tx: f32, ty: f32, tz: f32, energy: f32, flock: u32, look: [u8; 20] }
    sweep (x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, tx: f32, ty: f32, tz: f32) {
        *vx = *vx * 0.99 + (*tx - *x) * 0.01;
        *vy = *vy * 0.99 + (*ty - *y) * 0.01;
        *vz = *vz * 0.99 + (*tz - *z) * 0.01;
        *x += *vx * 0.016;
        *y += *vy * 0.016;
        *z += *vz * 0.016;
    }
    sweep (vx: f32, vy: f32, vz: f32, energy: f32) {
        *energy -= (*vx * *vx + *vy * *vy + *vz * *vz + 1.0) * 1e-4;
    }
    "fields = [{ name = 'position', type = 'f32x3' }, { name = 'velocity', type = 'f32x3' },
        { name = 'target', type = 'f32x3' }, { name = 'energy', type = 'f32' }, { name = 'flock', type = 'u32' },
        { name = 'look', type = 'u8x20' }]
    pass = [{ name = 'steer', reads = 'target', updates = ['position', 'velocity'], work = 18 },
        { name = 'tire', reads = 'velocity', updates = 'energy', work = 8 }]"
}

by_hand! {
    entity {
        active: u8, id: u64, x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, team: u8, health: f32, cooldown: f32,
        state: u16, target: u64, rest: [u8; 80]
    }
    sweep (active: u8, x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32) {
        if *active != 0 {
            *x += *vx * 0.016;
            *y += *vy * 0.016;
            *z += *vz * 0.016;
        }
    }
    sweep (team: u8, health: f32, cooldown: f32, state: u16, target: u64) {
        match *state {
            0 if *target != 0 => *state = 1,
            1 | 2 if *cooldown > 0.0 => *cooldown -= 0.016,
            1 | 2 => *cooldown = 1.0 + f32::from(*team),
            3 if *health < 0.2 => *state = 0,
            _ => *cooldown = *cooldown * 0.5 + *health,
        }
    }
    visit 0.05 (team, health, vx, vy, vz) {
        if *team != 3 {
            *health -= 0.001;
            (*vx, *vy, *vz) = (*vx + 0.1, *vy + 0.1, *vz + 0.1);
        }
    }
    "fields = [{ name = 'active', type = 'u8' }, { name = 'id', type = 'u64' }, { name = 'position', type = 'f32x3' },
        { name = 'velocity', type = 'f32x3' }, { name = 'team', type = 'u8' }, { name = 'health', type = 'f32' },
        { name = 'cooldown', type = 'f32' }, { name = 'state', type = 'u16' }, { name = 'target', type = 'u64' },
        { name = 'rest', type = 'u8x80' }]
    pass = [{ name = 'integrate', reads = ['active', 'velocity'], updates = 'position', work = 6, simd = false },
        { name = 'think', reads = ['team', 'health', 'target'], updates = ['cooldown', 'state'], work = 2, simd = false },
        { name = 'damage', reads = 'team', updates = ['health', 'velocity'], access = 'random', share = 0.05, work = 4 }]"
}

by_hand! {
    narrow { timer: f32, rest: [u8; 96] }
    sweep (timer: f32) {
        *timer += 0.016;
    }
    "fields = [{ name = 'timer', type = 'f32' }, { name = 'rest', type = 'u8x96' }]
    pass = [{ name = 'tick', updates = 'timer', work = 1 }]"
}

// The model was tuned on the three above, and not on this one.
by_hand! {
    projectile {
        x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, drag: f32, fuse: f32, owner: u64, damage: f32, kind: u32,
        trail: [u8; 40]
    }
    sweep (x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, drag: f32) {
        let kept = 1.0 - *drag * 0.001;
        (*vx, *vy, *vz) = (*vx * kept, *vy * kept - 0.16, *vz * kept);
        (*x, *y, *z) = (*x + *vx * 0.016, *y + *vy * 0.016, *z + *vz * 0.016);
    }
    sweep (fuse: f32) {
        *fuse -= 0.016;
    }
    visit 0.02 (owner, damage, fuse) {
        *damage += *fuse * 0.5;
        *owner ^= 1;
    }
    "fields = [{ name = 'position', type = 'f32x3' }, { name = 'velocity', type = 'f32x3' }, { name = 'drag', type = 'f32' },
        { name = 'fuse', type = 'f32' }, { name = 'owner', type = 'u64' }, { name = 'damage', type = 'f32' },
        { name = 'kind', type = 'u32' }, { name = 'trail', type = 'u8x40' }]
    pass = [{ name = 'fly', reads = 'drag', updates = ['position', 'velocity'], work = 12 },
        { name = 'burn', updates = 'fuse', work = 1 },
        { name = 'deflect', reads = 'fuse', updates = ['owner', 'damage'], access = 'random', share = 0.02, work = 2 }]"
}
