//! Register pressure. Live ranges are intervals, as a linear-scan allocator sees them, which keeps the time linear.

use super::Cfg;
use crate::ir::{Block, Module, Value};
use crate::util::{IdMap, Lists};

/// The most values that are live at once.
pub fn peak_live_values(module: &Module, cfg: &Cfg) -> usize {
    let peaks = Pressure::new(module, cfg, |_| 1).block_peaks(module, cfg);
    peaks.into_iter().max().unwrap_or(0)
}

/// What each value weighs and where it is computed, from which the pressure can be counted again and again.
pub struct Pressure {
    ranges: IdMap<Value, LiveRange>,
    /// What each block hands to the phis of its successors.
    phi_operands: Lists<Block, Value>,
}

#[derive(Clone, Copy, Default)]
struct LiveRange {
    /// The position of its block.
    home: u32,
    weight: u16,
    /// The weight, except while the count is between its last use and its definition.
    dormant: u16,
}

/// The state of a count, which goes backward. So the first use that it meets is the last.
struct Count {
    live: usize,
    /// Of the block at hand: its position, that of its innermost loop, and its peak so far.
    position: usize,
    loop_start: u32,
    peak: usize,
    /// Where the rest of a loop keeps more values live than the walk saw, as changes from one block to the next.
    carried: Vec<isize>,
}

impl Pressure {
    /// Weighs every instruction that gives data.
    #[inline(never)]
    pub fn new(module: &Module, cfg: &Cfg, weight_of: impl Fn(Value) -> usize) -> Self {
        let mut ranges = IdMap::new(module.value_count());
        let mut phi_operands = Lists::new(module.block_count());
        for (home, &block) in (0..).zip(cfg.blocks()) {
            let data = &module[block];
            for &inst in data.phis.iter().chain(&data.body) {
                if module.is_plain_data(module.ty(inst)) {
                    let weight = weight_of(inst) as u16;
                    ranges[inst] = LiveRange {
                        home,
                        weight,
                        dormant: weight,
                    };
                }
            }
            for &phi in &data.phis {
                for (value, &pred) in module.operands(phi).zip(data.preds()) {
                    phi_operands.push(pred, value);
                }
            }
        }
        Self { ranges, phi_operands }
    }

    /// Notes that an instruction is now in the block at a position.
    pub fn note_move(&mut self, inst: Value, position: usize) {
        self.ranges[inst].home = position as u32;
    }

    /// The greatest weight of the values that are live at once in each block, in the order of [`Cfg::blocks`].
    #[inline(never)]
    pub fn block_peaks(&mut self, module: &Module, cfg: &Cfg) -> Vec<usize> {
        let (blocks, ranges) = (cfg.blocks(), &mut self.ranges);
        let mut peaks = vec![0; blocks.len()];
        let mut count = Count {
            live: 0,
            position: 0,
            loop_start: 0,
            peak: 0,
            carried: vec![0; blocks.len() + 1],
        };
        for (position, &block) in blocks.iter().enumerate().rev() {
            let data = &module[block];
            count.loop_start = cfg
                .innermost_loop(block)
                .map_or(0, |header| cfg.position(header) as u32);
            (count.position, count.peak) = (position, count.live);
            for value in self.phi_operands.iter(block) {
                count.pass_use(module, cfg, &mut ranges[module.resolve(value)]);
            }
            for value in module.operands(data.terminator) {
                count.pass_use(module, cfg, &mut ranges[value]);
            }
            for inst in module.code(block).rev() {
                count.pass_definition(&mut ranges[inst]);
                for value in module.operands(inst) {
                    count.pass_use(module, cfg, &mut ranges[value]);
                }
            }
            for &phi in data.phis.iter().rev() {
                count.pass_definition(&mut ranges[phi]);
            }
            peaks[position] = count.peak;
        }
        let mut extra = 0;
        for (peak, change) in peaks.iter_mut().zip(count.carried) {
            extra += change;
            *peak += extra.unsigned_abs();
        }
        peaks
    }
}

impl Count {
    #[inline(always)]
    fn pass_definition(&mut self, range: &mut LiveRange) {
        self.peak = self.peak.max(self.live);
        self.live -= usize::from(range.weight - range.dormant);
        range.dormant = range.weight;
    }

    #[inline(always)]
    fn pass_use(&mut self, module: &Module, cfg: &Cfg, range: &mut LiveRange) {
        let weight = std::mem::take(&mut range.dormant);
        self.live += usize::from(weight);
        // A value from outside a loop is needed again on the next trip. Whether a use is the last is hard to predict,
        // so that is not branched on by itself.
        if u64::from(weight) * u64::from(self.loop_start.saturating_sub(range.home)) != 0 {
            self.peak += usize::from(weight);
            self.carried[self.position + 1] += weight as isize;
            self.carried[end_of_repeats(module, cfg, self.position, range.home as usize)] -= weight as isize;
        }
    }
}

/// The position after the outermost loop that repeats the block at `user`, but not that at `home`.
#[inline(never)]
fn end_of_repeats(module: &Module, cfg: &Cfg, user: usize, home: usize) -> usize {
    let header = cfg
        .outermost_loop_after(cfg.blocks()[user], cfg.blocks()[home])
        .expect("the user's loop starts after the home");
    cfg.position(header) + cfg.construct_blocks(module, header).len()
}
