//! A language server that does what a script says, for faults and for servers that cannot be installed.
