//! Finds risks in a plan.
