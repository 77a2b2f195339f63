//! How many registers hoisting may take.
//!
//! A shader is given the registers of its most crowded point, so any other stretch can be filled up to that for nothing.

use std::ops::Range;

use crate::analysis::Cfg;
use crate::analysis::cost::{CROWDED_BITS, CostModel, FREE_BITS};
use crate::analysis::pressure::Pressure;
use crate::analysis::rates::Rates;
use crate::ir::{Module, Value};

/// How much of the peak, in percent, any stretch may be filled to. The rest is for the error of the estimate.
const SHARE_OF_PEAK: usize = 75;

pub(super) struct Budget {
    model: CostModel,
    rates: Rates,
    pressure: Pressure,
    /// The most bits that are live in each block, by its position.
    peaks: Vec<usize>,
    /// The bits that may be live anywhere at no cost.
    limit: usize,
}

impl Budget {
    pub fn new(module: &Module, cfg: &Cfg, model: CostModel) -> Self {
        let rates = Rates::new(module, cfg);
        let mut budget = Self {
            model,
            pressure: Pressure::new(module, cfg, |value| model.live_bits(module, &rates, value)),
            rates,
            peaks: Vec::new(),
            limit: 0,
        };
        budget.recount(module, cfg);
        budget
    }

    /// Measures the pressure afresh.
    pub fn recount(&mut self, module: &Module, cfg: &Cfg) {
        self.peaks = self.pressure.block_peaks(module, cfg);
        let peak = self.peaks.iter().copied().max().unwrap_or(0);
        self.limit = (peak * SHARE_OF_PEAK / 100).clamp(FREE_BITS, CROWDED_BITS);
    }

    /// Notes that instructions are now in the block at a position.
    pub fn note_moves(&mut self, insts: &[Value], position: usize) {
        for &inst in insts {
            self.pressure.note_move(inst, position);
        }
    }

    pub fn work(&self, module: &Module, inst: Value) -> usize {
        self.model.work(module, &self.rates, inst)
    }

    pub fn live_bits(&self, module: &Module, value: Value) -> usize {
        self.model.live_bits(module, &self.rates, value)
    }

    /// The bits that can be kept live through some blocks at no cost, and at any price.
    pub fn room(&self, positions: Range<usize>) -> [isize; 2] {
        let peak = self.peaks[positions].iter().copied().max().unwrap_or(0);
        [self.limit, CROWDED_BITS].map(|limit| limit.cast_signed() - peak.cast_signed())
    }

    /// Notes that more bits, or fewer, are now live through some blocks.
    pub fn spend(&mut self, positions: Range<usize>, bits: isize) {
        for peak in &mut self.peaks[positions] {
            *peak = peak.saturating_add_signed(bits);
        }
    }
}
