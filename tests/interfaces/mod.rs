//! The command line, the library and build scripts, driven as users drive them.
