//! What a program may use. Each draws a few features, so that it stays small and they meet in every combination.

use fastrand::Rng;

use super::super::assembler::Stage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Bindings 0 and 1 may be one buffer.
    Aliasing,
    /// `OpUndef`, and variables that some paths do not assign. Neither reaches an output.
    UndefinedValues,
    /// Switches with only a default, which are there to break from.
    WrapperSwitches,
    /// Arms that meet before their merge block, which SPIR-V allows and no front end writes.
    EarlyJoins,
    Subgroups,
    RayQueries,
    Bits8,
    Bits16,
    Bits64,
    /// Numbers of 8 and 16 bits in a buffer, with or without their arithmetic.
    NarrowStorage,
    LongVectors,
    EncodedFloats,
    Matrices,
    Mediump,
    Replicated,
    SpecConstants,
    DecoratedParameters,
    /// Structs in a storage buffer.
    Records,
    DeviceAddresses,
    UniformBlocks,
    PushConstants,
    DescriptorArrays,
    Images,
    /// Floats of any value, which drivers may round in different ways.
    Reals,
}

/// What a feature needs of its program.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    Compute,
    /// More than storage buffers and Vulkan 1.3, which is all that the tests give lavapipe.
    Interpreter,
}

/// Each feature, with the odds against it.
const FEATURES: [(Feature, u32, Needs); 24] = [
    (Feature::Aliasing, 2, Needs::Compute),
    (Feature::UndefinedValues, 3, Needs::Nothing),
    (Feature::WrapperSwitches, 2, Needs::Nothing),
    (Feature::EarlyJoins, 6, Needs::Interpreter),
    (Feature::Subgroups, 3, Needs::Compute),
    (Feature::RayQueries, 8, Needs::Compute),
    (Feature::Bits8, 5, Needs::Nothing),
    (Feature::Bits16, 5, Needs::Nothing),
    (Feature::Bits64, 5, Needs::Nothing),
    (Feature::NarrowStorage, 4, Needs::Compute),
    (Feature::LongVectors, 6, Needs::Interpreter),
    (Feature::EncodedFloats, 6, Needs::Interpreter),
    (Feature::Matrices, 4, Needs::Nothing),
    (Feature::Mediump, 4, Needs::Nothing),
    (Feature::Replicated, 5, Needs::Interpreter),
    (Feature::SpecConstants, 2, Needs::Nothing),
    (Feature::DecoratedParameters, 3, Needs::Nothing),
    (Feature::Records, 3, Needs::Compute),
    (Feature::DeviceAddresses, 4, Needs::Compute),
    (Feature::UniformBlocks, 3, Needs::Interpreter),
    (Feature::PushConstants, 3, Needs::Interpreter),
    (Feature::DescriptorArrays, 3, Needs::Interpreter),
    (Feature::Images, 2, Needs::Interpreter),
    (Feature::Reals, 2, Needs::Interpreter),
];

/// The features of one program.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub stage: Stage,
    /// Whether it has only what the tests can run on lavapipe.
    pub suits_lavapipe: bool,
    drawn: Vec<Feature>,
}

impl Features {
    /// For SPIR-V 1.`minor`.
    pub fn draw(rng: &mut Rng, minor: u32) -> Self {
        let (stage, suits_lavapipe) = match rng.u32(..10) {
            0..=2 => (Stage::Compute, true),
            3..=6 => (Stage::Compute, false),
            7 => (Stage::Vertex, false),
            _ => (Stage::Fragment, false),
        };
        let mut drawn = Vec::new();
        for (feature, odds, needs) in FEATURES {
            let fits = match needs {
                Needs::Nothing => true,
                Needs::Compute => stage == Stage::Compute && (feature != Feature::RayQueries || minor > 3),
                Needs::Interpreter => !suits_lavapipe,
            };
            if fits && rng.u32(..odds) == 0 {
                drawn.push(feature);
            }
        }
        Self {
            stage,
            suits_lavapipe,
            drawn,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.drawn.contains(&feature)
    }
}
