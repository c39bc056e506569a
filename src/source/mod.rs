//! Reads Terraform source files.
