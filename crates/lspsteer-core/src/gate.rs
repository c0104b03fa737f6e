//! The stop gate: whether to hold an agent back. It is bounded, so it can never trap one.

const MOST_BLOCKS: u32 = 2;

/// How often a turn's stop was blocked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gate {
    pub blocks: u32,
    /// Whether the session has changed anything since the last block.
    pub has_changed_since_block: bool,
}

impl Gate {
    /// The gate after one more block, if a turn with errors of its own is to be blocked.
    #[must_use]
    pub fn block(self) -> Option<Self> {
        let is_worth_asking = self.blocks == 0 || self.has_changed_since_block;
        (self.blocks < MOST_BLOCKS && is_worth_asking)
            .then_some(Self { blocks: self.blocks + 1, has_changed_since_block: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_blocks_twice_at_most_and_not_again_if_nothing_changed() {
        let edited = |gate| Gate { has_changed_since_block: true, ..gate };
        let once = Gate::default().block().unwrap();
        assert_eq!(once.block(), None);
        let twice = edited(once).block().unwrap();
        assert_eq!(edited(twice).block(), None);
    }
}
