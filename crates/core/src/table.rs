//! Records in order of creation. A copy shares them, so it is cheap to make and to compare with.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;

#[derive(Debug)]
pub struct Table<K, V>(Arc<IndexMap<K, Arc<V>>>);

impl<K, V> Clone for Table<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(rows: I) -> Self {
        Self(Arc::new(rows.into_iter().map(|(key, value)| (key, Arc::new(value))).collect()))
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Table<K, V> {
    pub fn get(&self, key: &K) -> Option<&V> {
        self.0.get(key).map(Arc::as_ref)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + Clone {
        self.0.values().map(Arc::as_ref)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.0.iter().map(|(key, value)| (key, value.as_ref()))
    }

    /// The records that are new or were edited since `earlier` was copied.
    pub fn changed_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (&'a K, &'a V)> {
        let is_changed = |key, value| earlier.0.get(key).is_none_or(|old| !Arc::ptr_eq(old, value));
        (self.rows_unless_same(earlier))
            .filter(move |(key, value)| is_changed(*key, value))
            .map(|(key, value)| (key, value.as_ref()))
    }

    pub fn removed_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (&'a K, &'a V)> {
        (earlier.rows_unless_same(self))
            .filter(|(key, _)| !self.0.contains_key(*key))
            .map(|(key, value)| (key, value.as_ref()))
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn rows_unless_same(&self, other: &Self) -> impl Iterator<Item = (&K, &Arc<V>)> {
        self.0.iter().take(if self.is_same_as(other) { 0 } else { usize::MAX })
    }

    /// The records that `wanted` picks, to go through while the table is being changed.
    pub(crate) fn pick(&self, wanted: impl Fn(&V) -> bool) -> Vec<Arc<V>> {
        self.0.values().filter(|value| wanted(value)).cloned().collect()
    }

    /// Counts as a change, whatever is done with the record.
    pub(crate) fn edit(&mut self, key: &K) -> Option<&mut V> {
        self.0.get(key)?;
        Arc::make_mut(&mut self.0).get_mut(key).map(Arc::make_mut)
    }

    /// Does nothing if there is no such record.
    pub(crate) fn update(&mut self, key: &K, change: impl FnOnce(&mut V)) {
        if let Some(value) = self.edit(key) {
            change(value);
        }
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        Arc::make_mut(&mut self.0).insert(key, Arc::new(value));
    }

    pub(crate) fn remove_where(&mut self, is_unwanted: impl Fn(&K, &V) -> bool) {
        if self.iter().any(|(key, value)| is_unwanted(key, value)) {
            Arc::make_mut(&mut self.0).retain(|key, value| !is_unwanted(key, value));
        }
    }
}
