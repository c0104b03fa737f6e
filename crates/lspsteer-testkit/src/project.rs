//! A scratch project with lspsteer state of its own.
