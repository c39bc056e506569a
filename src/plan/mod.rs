//! Reads a plan.
