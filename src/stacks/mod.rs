//! Finds a repository's stacks and their order.
