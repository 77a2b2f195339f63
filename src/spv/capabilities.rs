//! Capabilities that declare others.

use rspirv::dr::Operand;
use spirv::Capability;

/// Some capabilities, followed by those that they declare implicitly.
pub fn with_implied(capabilities: &[Capability]) -> Vec<Capability> {
    let (mut all, mut next) = (capabilities.to_vec(), 0);
    while let Some(&capability) = all.get(next) {
        all.extend(Operand::Capability(capability).required_capabilities());
        next += 1;
    }
    all
}
