//! A cache that threads share, and that forgets what was used least recently.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;

pub(super) struct Cache<K, V>(Mutex<LruCache<K, V>>);

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub(super) fn new(size: usize) -> Self {
        Self(Mutex::new(LruCache::new(NonZeroUsize::new(size).unwrap_or(NonZeroUsize::MIN))))
    }

    /// Grows so that a pass over `count` keys does not push out its own beginning.
    pub(super) fn make_room(&self, count: usize) {
        let mut values = self.lock();
        if let Some(size) = NonZeroUsize::new(count + count / 4).filter(|size| *size > values.cap()) {
            values.resize(size);
        }
    }

    /// `make` runs without the lock, so a slow parse holds up nobody else.
    pub(super) fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> V {
        if let Some(value) = self.lock().get(&key) {
            return value.clone();
        }
        let value = make();
        self.lock().put(key, value.clone());
        value
    }

    fn lock(&self) -> MutexGuard<'_, LruCache<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
