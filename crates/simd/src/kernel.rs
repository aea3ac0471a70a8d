//! Choosing an instruction set at run time, and entering it.

use strum::VariantArray;

use super::lanes::{Job, Sealed};
#[cfg(target_arch = "aarch64")]
use super::neon::Neon;
use super::scalar::Scalar;
#[cfg(target_feature = "simd128")]
use super::simd128::Simd128;
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

/// The instruction set that the passes and the sort run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Kernel {
    /// The best that this CPU has.
    #[default]
    Auto,
    /// One lane, on any CPU: shows what storage gains without SIMD.
    Scalar,
    /// Eight lanes on x86-64: a large gain where there is arithmetic, little where memory is the limit.
    Avx2,
    /// Sixteen lanes on x86-64: half the instructions again, but no more bandwidth.
    Avx512,
    /// Four lanes on 64-bit Arm.
    Neon,
    /// Four lanes in WebAssembly, which a browser turns into the CPU's own instructions.
    Simd128,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this CPU cannot run the `{0}` kernel; it has {list}", list = available_names())]
pub struct UnsupportedKernel(Kernel);

fn available_names() -> String {
    Isa::available().map(|isa| format!("`{}`", isa.kernel())).collect::<Vec<_>>().join(", ")
}

impl Sealed for Scalar {}
#[cfg(target_arch = "x86_64")]
impl Sealed for Avx2 {}
#[cfg(target_arch = "x86_64")]
impl Sealed for Avx512 {}
#[cfg(target_arch = "aarch64")]
impl Sealed for Neon {}
#[cfg(target_feature = "simd128")]
impl Sealed for Simd128 {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    #[cfg(target_feature = "simd128")]
    Simd128,
}

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    kernel: Kernel,
    token: Token,
}

impl Isa {
    pub fn new(kernel: Kernel) -> Result<Self, UnsupportedKernel> {
        let token = match kernel {
            Kernel::Auto => return Ok(Self::best()),
            Kernel::Scalar => Some(Token::Scalar),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => Avx2::detect().map(Token::Avx2),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => Avx512::detect().map(Token::Avx512),
            #[cfg(target_arch = "aarch64")]
            Kernel::Neon => Neon::detect().map(Token::Neon),
            #[cfg(target_feature = "simd128")]
            Kernel::Simd128 => Some(Token::Simd128),
            _ => None,
        };
        token.map(|token| Self { kernel, token }).ok_or(UnsupportedKernel(kernel))
    }

    /// Every instruction set of this CPU, `scalar` first.
    pub fn available() -> impl Iterator<Item = Self> {
        Kernel::VARIANTS.iter().filter(|&&kernel| kernel != Kernel::Auto).filter_map(|&kernel| Self::new(kernel).ok())
    }

    /// The fastest by `cargo bench -- kernels`. That is `avx512` on Zen 4 and 5, by up to 12%; Intel's are unmeasured.
    pub fn best() -> Self {
        Self::available().last().expect("`scalar` runs everywhere")
    }

    /// Never [`Kernel::Auto`].
    pub fn kernel(self) -> Kernel {
        self.kernel
    }

    /// Runs the job, compiled for this instruction set.
    #[inline]
    pub fn run<J: Job>(self, job: J) -> J::Output {
        match self.token {
            Token::Scalar => job.run(Scalar),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(simd) => simd.run(job),
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(simd) => simd.run(job),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(simd) => job.run(simd),
            #[cfg(target_feature = "simd128")]
            Token::Simd128 => job.run(Simd128),
        }
    }
}
