//! What messages and new variables call the parts of a varying.

use crate::analysis::interface::{Channel, Interface};
use crate::ir::{Module, Shape, Type};
use crate::spv::decode_text;

/// The way to a channel's vector as a shader would spell it, as in `light.colors[2]`, if the module has the names.
pub(super) fn label(module: &Module, interface: &Interface, channel: &Channel) -> Option<String> {
    let varying = &interface.varyings[channel.varying];
    let (mut label, mut ty) = (module.name(varying.variable), varying.field.ty);
    for &index in &channel.path {
        label = match (module.shape(ty), label) {
            (Shape::Struct, None) => member_name(module, ty, index),
            (Shape::Struct, Some(outer)) => Some(format!(
                "{outer}.{}",
                member_name(module, ty, index).unwrap_or_else(|| index.to_string())
            )),
            (_, outer) => outer.map(|outer| format!("{outer}[{index}]")),
        };
        ty = module.member_type(ty, index)?;
    }
    label
}

fn member_name(module: &Module, ty: Type, index: u32) -> Option<String> {
    let mut names = module.names().iter();
    let name = names.find(|name| name.target == module.declaration(ty) && name.member == Some(index))?;
    Some(decode_text(module.name_words(*name)))
}

/// The type of the scalar or vector that a channel is in.
pub(super) fn vector_type(module: &Module, interface: &Interface, channel: &Channel) -> Type {
    let whole = interface.varyings[channel.varying].field.ty;
    let member = |ty, &index| module.member_type(ty, index).expect("a channel's path leads to it");
    channel.path.iter().fold(whole, member)
}

/// Names some channels vector by vector, as in "`uv.zw` at Location 2".
pub(super) fn describe(module: &Module, interface: &Interface, channels: &[usize]) -> String {
    let channels: Vec<&Channel> = channels.iter().map(|&channel| &interface.channels[channel]).collect();
    let mut parts = Vec::new();
    for of_vector in channels.chunk_by(|a, b| a.varying == b.varying && a.path == b.path) {
        let first = of_vector[0];
        let lanes = module.member_count(vector_type(module, interface, first)).unwrap_or(1);
        let mut swizzle = String::new();
        if of_vector.len() < lanes as usize {
            swizzle.push('.');
            swizzle.extend(
                of_vector
                    .iter()
                    .filter_map(|channel| "xyzw".chars().nth(channel.lane? as usize)),
            );
        }
        let location = first.slot.location;
        parts.push(match label(module, interface, first) {
            Some(label) => format!("`{}{swizzle}` at Location {location}", label.escape_debug()),
            None => format!("the varying{swizzle} at Location {location}"),
        });
    }
    parts.join(" and ")
}
