//! One limit that every large allocation of a run draws on.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytesize::ByteSize;

/// Why memory could not be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// The request would take the total past the budget.
    #[error(
        "{} more would exceed the memory budget of {}, of which {} is in use",
        ByteSize(*.wanted_bytes as u64), ByteSize(*.limit_bytes as u64), ByteSize(*.used_bytes as u64)
    )]
    OverBudget {
        /// The size of the request.
        wanted_bytes: usize,
        /// What was already in use.
        used_bytes: usize,
        /// The budget.
        limit_bytes: usize,
    },
    /// The operating system said no.
    #[error("the system refused {} of memory: {reason}", ByteSize(*.wanted_bytes as u64))]
    Refused {
        /// The size of the request.
        wanted_bytes: usize,
        /// The system's own words.
        reason: String,
    },
}

#[derive(Debug)]
struct Account {
    limit_bytes: usize,
    counts_addresses: bool,
    used_bytes: AtomicUsize,
}

/// A limit on committed bytes. Clones share one account.
#[derive(Clone, Debug)]
pub struct Budget {
    account: Arc<Account>,
    /// The part of the used bytes that was taken through this [branch](Self::branch).
    branch_bytes: Option<Arc<AtomicUsize>>,
}

impl Budget {
    /// An account with nothing in use.
    pub fn new(limit_bytes: usize) -> Self {
        Self::open(limit_bytes, false)
    }

    /// For a process whose address space is limited, as by `ulimit -v`. Estimates then charge for addresses that are
    /// reserved ahead of need, too.
    pub fn counting_addresses(limit_bytes: usize) -> Self {
        Self::open(limit_bytes, true)
    }

    fn open(limit_bytes: usize, counts_addresses: bool) -> Self {
        let account = Arc::new(Account { limit_bytes, counts_addresses, used_bytes: AtomicUsize::new(0) });
        Self { account, branch_bytes: None }
    }

    /// The same account, for one job. What the job already holds does not count against [its estimates](Self::admit).
    pub fn branch(&self) -> Self {
        Self { account: self.account.clone(), branch_bytes: Some(Arc::default()) }
    }

    /// The same account, for a new job, against which all that is in use counts.
    pub fn whole(&self) -> Self {
        Self { account: self.account.clone(), branch_bytes: None }
    }

    /// Whether it came from [`Self::counting_addresses`].
    pub fn counts_addresses(&self) -> bool {
        self.account.counts_addresses
    }

    pub(super) fn used_by_others_bytes(&self) -> usize {
        self.used_bytes().saturating_sub(self.branch_bytes.as_ref().map_or(0, |bytes| bytes.load(Relaxed)))
    }

    /// An account that only counts.
    pub fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    /// The most that can be in use.
    pub fn limit_bytes(&self) -> usize {
        self.account.limit_bytes
    }

    /// What all its leases hold now.
    pub fn used_bytes(&self) -> usize {
        self.account.used_bytes.load(Relaxed)
    }

    /// An empty share, to be grown with [`Lease::resize`].
    pub fn lease(&self) -> Lease {
        Lease { budget: self.clone(), bytes: 0 }
    }
}

/// A share of a [`Budget`], given back when dropped.
#[derive(Debug)]
pub struct Lease {
    budget: Budget,
    bytes: usize,
}

impl Lease {
    /// How large the share is.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Makes the share `bytes` large. Shrinking never fails.
    pub fn resize(&mut self, bytes: usize) -> Result<(), MemoryError> {
        let Account { limit_bytes, used_bytes, .. } = &*self.budget.account;
        let total_after = |used: usize| (used - self.bytes).checked_add(bytes).filter(|total| total <= limit_bytes);
        used_bytes.fetch_update(Relaxed, Relaxed, total_after).map_err(|used_bytes| MemoryError::OverBudget {
            wanted_bytes: bytes - self.bytes,
            used_bytes,
            limit_bytes: *limit_bytes,
        })?;
        if let Some(branch_bytes) = &self.budget.branch_bytes {
            branch_bytes.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        }
        self.bytes = bytes;
        Ok(())
    }

    /// Grows the share to at least `bytes`.
    pub fn cover(&mut self, bytes: usize) -> Result<(), MemoryError> {
        self.resize(bytes.max(self.bytes))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        _ = self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leases_share_one_limit_and_return_their_bytes() {
        let budget = Budget::new(100);
        let (mut first, mut second) = (budget.lease(), budget.lease());
        first.resize(60).unwrap();
        let refusal = MemoryError::OverBudget { wanted_bytes: 41, used_bytes: 60, limit_bytes: 100 };
        assert_eq!(second.resize(41), Err(refusal));
        second.resize(40).unwrap();
        drop(first);
        assert_eq!(budget.used_bytes(), 40);
    }
}
