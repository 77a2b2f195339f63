//! Seeded varyings of every type and qualifier, with GLSL that declares, writes and reads them.

use fastrand::Rng;

/// Devices have 16 Locations or more.
const LOCATIONS: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Float,
    Int,
    Uint,
    Half,
    Double,
}

impl Base {
    fn type_name(self, lanes: u32) -> String {
        let (scalar, prefix) = match self {
            Self::Float => ("float", ""),
            Self::Int => ("int", "i"),
            Self::Uint => ("uint", "u"),
            Self::Half => ("float16_t", "f16"),
            Self::Double => ("double", "d"),
        };
        if lanes == 1 {
            scalar.into()
        } else {
            format!("{prefix}vec{lanes}")
        }
    }
}

/// A scalar or vector inside a varying.
struct Leaf {
    /// What follows the name and the vertex's index.
    path: String,
    base: Base,
    lanes: u32,
    /// Which components the writer gives a value.
    is_defined: [bool; 4],
}

pub struct Varying {
    name: String,
    layout: String,
    /// Such as `flat`, or `patch`.
    qualifiers: String,
    /// What stands before the name, and after it and the array of vertices.
    ty: [String; 2],
    leaves: Vec<Leaf>,
    /// Whether it is an array of two, which may be indexed at run time.
    is_array: bool,
    /// Whether there is one for each patch or primitive, and not for each vertex.
    pub is_coarse: bool,
}

/// `coarse` is the qualifier for what is not per vertex, if the stages have one.
pub fn random_varyings(rng: &mut Rng, prefix: &str, is_rasterized: bool, coarse: Option<&str>) -> Vec<Varying> {
    let (mut varyings, mut location) = (Vec::new(), 0);
    while location < LOCATIONS - 5 && (varyings.len() < 3 || rng.u32(..8) > 0) {
        let name = format!("{prefix}{}", varyings.len());
        let bases = [
            Base::Float,
            Base::Float,
            Base::Float,
            Base::Float,
            Base::Int,
            Base::Uint,
            Base::Half,
            Base::Double,
        ];
        let (base, lanes) = (bases[rng.usize(..bases.len())], rng.u32(1..=4));
        let interpolation = match base {
            _ if !is_rasterized => "",
            Base::Float | Base::Half => {
                ["", "", "", "flat", "flat", "noperspective", "centroid", "sample"][rng.usize(..8)]
            }
            _ => "flat",
        };
        let coarse = coarse.filter(|_| rng.u32(..4) == 0);
        let is_relaxed = base == Base::Float && rng.u32(..8) == 0;
        let leaf = |path: &str, lanes| Leaf {
            path: path.into(),
            base,
            lanes,
            is_defined: [false; 4],
        };
        let (vector, scalar) = (base.type_name(lanes), base.type_name(1));
        let size = if base == Base::Double && lanes > 2 { 2 } else { 1 };
        let mut varying = Varying {
            layout: format!("location = {location}"),
            qualifiers: format!("{} {interpolation}", coarse.unwrap_or_default()),
            ty: [
                format!("{} {vector}", if is_relaxed { "mediump" } else { "" }),
                String::new(),
            ],
            leaves: vec![leaf("", lanes)],
            is_array: false,
            is_coarse: coarse.is_some(),
            name,
        };
        location += match rng.u32(..10) {
            0 | 1 => {
                (varying.ty[1], varying.is_array) = ("[2]".into(), true);
                varying.leaves = vec![leaf("[0]", lanes), leaf("[1]", lanes)];
                2 * size
            }
            2 if base == Base::Float && lanes > 1 => {
                varying.ty[0] = format!("mat2x{lanes}");
                varying.leaves = vec![leaf("[0]", lanes), leaf("[1]", lanes)];
                2
            }
            3 | 4 => {
                let members = format!("{interpolation} {vector} a; {interpolation} {scalar} b[2];");
                varying.ty[0] = format!("Block_{} {{ {members} }}", varying.name);
                varying.qualifiers = coarse.unwrap_or_default().into();
                varying.leaves = vec![leaf(".a", lanes), leaf(".b[0]", 1), leaf(".b[1]", 1)];
                size + 2
            }
            5 if lanes < 4 && base != Base::Double => {
                varyings.push(Varying {
                    name: format!("{}_beside", varying.name),
                    layout: format!("location = {location}, component = 3"),
                    qualifiers: varying.qualifiers.clone(),
                    ty: [scalar, String::new()],
                    leaves: vec![leaf("", 1)],
                    ..varying
                });
                1
            }
            _ => size + u32::from(rng.u32(..6) == 0),
        };
        varyings.push(varying);
    }
    varyings
}

impl Varying {
    /// `vertices` is `[]` where the stage has an array of them.
    pub fn declaration(&self, direction: &str, vertices: &str) -> String {
        let Self {
            name,
            layout,
            qualifiers,
            ty: [before, after],
            ..
        } = self;
        let declaration = format!("layout({layout}) {qualifiers} {direction} {before} {name}{vertices}{after};\n");
        // As in HLSL, only the reader says `sample`, so the writer lacks the capability for it.
        if direction == "out" {
            declaration.replace("sample", "")
        } else {
            declaration
        }
    }

    /// Statements that write it whole, in part or not at all. `sources` are small whole numbers, as floats.
    pub fn write(&mut self, rng: &mut Rng, vertex: &str, sources: &[String], condition: &str) -> String {
        let mut code = String::new();
        let source = |rng: &mut Rng| match rng.u32(..8) {
            0 => "0.0".into(),
            1 => format!("{}.0", rng.u32(1..4)),
            2 | 3 => sources[rng.usize(..2)].clone(),
            _ => format!("({} + {}.0)", sources[rng.usize(..sources.len())], rng.u32(1..9)),
        };
        for leaf in &mut self.leaves {
            let (target, scalar) = (format!("{}{vertex}{}", self.name, leaf.path), leaf.base.type_name(1));
            let whole = |rng: &mut Rng| {
                let parts: Vec<String> = (0..leaf.lanes).map(|_| format!("{scalar}({})", source(rng))).collect();
                format!(
                    "{target} = {}({});\n",
                    leaf.base.type_name(leaf.lanes),
                    parts.join(", ")
                )
            };
            if leaf.lanes > 1 && rng.u32(..3) == 0 {
                for lane in 0..leaf.lanes as usize {
                    leaf.is_defined[lane] = rng.u32(..4) > 0;
                    if leaf.is_defined[lane] {
                        code += &format!("{target}[{lane}] = {scalar}({});\n", source(rng));
                    }
                }
                continue;
            }
            code += &whole(rng);
            match rng.u32(..6) {
                0 => code += &format!("if ({condition}) {}", whole(rng)),
                1 => {
                    code += &format!(
                        "if ({condition}) {}{target} += {}(1);\n",
                        whole(rng),
                        leaf.base.type_name(leaf.lanes)
                    )
                }
                _ => {}
            }
            leaf.is_defined = [true; 4];
        }
        code
    }

    /// Float expressions for some of what is defined. `index` is 0 or 1, and is known only at run time.
    pub fn read(&self, rng: &mut Rng, vertex: &str, index: &str, can_interpolate: bool) -> Vec<String> {
        let mut reads = Vec::new();
        if rng.u32(..5) == 0 {
            return reads;
        }
        let is_indexed = self.is_array && rng.u32(..3) == 0 && self.leaves[0].is_defined == self.leaves[1].is_defined;
        for leaf in &self.leaves {
            let path = if is_indexed {
                format!("[{index}]")
            } else {
                leaf.path.clone()
            };
            let mut vector = format!("{}{vertex}{path}", self.name);
            if can_interpolate && leaf.base == Base::Float && !self.is_coarse && rng.u32(..6) == 0 {
                vector = format!("interpolateAtOffset({vector}, vec2(0.25, -0.125))");
            }
            for lane in (0..leaf.lanes as usize).filter(|&lane| leaf.is_defined[lane] && rng.u32(..3) > 0) {
                reads.push(if leaf.lanes == 1 {
                    format!("float({vector})")
                } else {
                    format!("float({vector}[{lane}])")
                });
            }
        }
        reads
    }
}
