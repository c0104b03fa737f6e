//! Checks, baselines, workers and turns.
