//! A cache that forgets what has not been used for two generations.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Recent<K, V>(Mutex<Generations<K, V>>);

struct Generations<K, V> {
    young: HashMap<K, V>,
    old: HashMap<K, V>,
    size: usize,
}

impl<K: Hash + Eq + Copy, V: Clone> Recent<K, V> {
    /// Keeps at least the last `size` values used, and at most twice as many.
    pub(crate) fn new(size: usize) -> Self {
        Self(Mutex::new(Generations { young: HashMap::new(), old: HashMap::new(), size }))
    }

    /// Grows so that a pass over `count` keys does not push out its own beginning.
    pub(crate) fn make_room(&self, count: usize) {
        let mut generations = self.lock();
        generations.size = generations.size.max(count + count / 4);
    }

    /// `make` runs without the lock, so a slow parse holds up nobody else.
    pub(crate) fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut generations = self.lock();
        if let Some(value) = generations.young.get(&key) {
            return value.clone();
        }
        let old = generations.old.remove(&key);
        drop(generations);
        let value = old.unwrap_or_else(make);
        let mut generations = self.lock();
        if generations.young.len() >= generations.size {
            generations.old = std::mem::take(&mut generations.young);
        }
        generations.young.insert(key, value.clone());
        value
    }

    fn lock(&self) -> MutexGuard<'_, Generations<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_in_use_stays_and_an_unused_one_goes() {
        let recent = Recent::new(2);
        recent.get_or_make(0, || "first");
        for key in 1..10 {
            recent.get_or_make(key, || "first");
            assert_eq!(recent.get_or_make(0, || "again"), "first");
        }
        assert_eq!(recent.get_or_make(1, || "again"), "again");
    }
}
