//! Control flow, with maximal reconvergence.
//!
//! Lanes that have branched apart wait as strands, and the one that is earliest in structured order runs next. Each
//! construct is an interval of that order, so all its lanes have reached its merge block before that block runs, and
//! all the lanes in a loop have reached its continue target before the next trip starts.

use smallvec::SmallVec;

use super::{Ending, Machine};
use crate::analysis::Role;
use crate::ir::{Block, Func, Op, Value};
use crate::verify::Stop;
use crate::verify::values::{Execution, Mask, Reg};

/// What it costs to find the registers of an instruction, however few lanes then run it.
const DECODE_STEPS: u64 = 2;

/// One call in progress.
pub struct Frame {
    /// Latest in structured order first.
    strands: SmallVec<[Strand; 4]>,
    /// The instruction that gets the returned value; none for the entry point.
    call: Option<Value>,
}

/// Lanes that are at the same instruction.
#[derive(Clone, Copy)]
struct Strand {
    block: Block,
    next: usize,
    mask: Mask,
}

impl Machine<'_, '_> {
    /// Starts a function, whose parameters have been set.
    pub(super) fn enter(&mut self, func: Func, mask: Mask, call: Option<Value>) -> Result<(), Stop> {
        let block = self.module[func]
            .entry()
            .ok_or_else(|| Stop::Unsupported("an imported function".into()))?;
        for &variable in &self.module[func].variables {
            let storage = self.layout.storage(variable);
            self.charge(1 + u64::from(storage.len) * u64::from(mask.0.count_ones()) / 16)?;
            self.group
                .registers
                .copy(mask, self.layout.initializer(variable), storage);
        }
        self.group.frames.push(Frame {
            strands: [Strand { block, next: 0, mask }].into_iter().collect(),
            call,
        });
        Ok(())
    }

    /// Runs the current subgroup until it ends or meets a workgroup barrier. Says whether it was a barrier.
    pub(super) fn resume(&mut self) -> Result<bool, Stop> {
        while let Some(frame) = self.group.frames.last_mut() {
            match frame.strands.pop() {
                Some(strand) if self.run_strand(strand)? => return Ok(true),
                Some(_) => {}
                None => {
                    self.group.frames.pop();
                }
            }
        }
        Ok(false)
    }

    fn run_strand(&mut self, Strand { block, next, mask }: Strand) -> Result<bool, Stop> {
        let data = &self.module[block];
        self.trace.blocks.insert(block);
        for (&inst, next) in data.body[next..].iter().chain([&data.terminator]).zip(next + 1..) {
            let mask = mask.and(self.group.alive);
            if mask.is_empty() {
                break;
            }
            if self.module.op(inst).is_marker() {
                continue;
            }
            let step = Execution::new(self.layout, inst, mask);
            let scalars = step.args.iter().map(|arg| u64::from(arg.len)).sum::<u64>() + u64::from(step.result.len);
            self.charge(DECODE_STEPS + u64::from(mask.0.count_ones()) * (1 + (scalars + step.args.len() as u64) / 16))?;
            if inst == data.terminator {
                self.terminate(block, &step)?;
            } else if step.op == Op::FunctionCall || self.is_workgroup_barrier(&step) {
                self.frame().strands.push(Strand { block, next, mask });
                let Some(callee) = self.module.callee(inst) else {
                    self.barrier(&step);
                    return Ok(true);
                };
                for (&param, &arg) in self.module[callee].params.iter().zip(&step.operands[1..]) {
                    self.assign(mask, arg, param);
                }
                self.enter(callee, mask, Some(inst))?;
                break;
            } else {
                self.execute(&step)?;
            }
        }
        Ok(false)
    }

    fn assign(&mut self, mask: Mask, from: Value, to: Value) {
        self.group
            .registers
            .copy(mask, self.layout.reg(from), self.layout.reg(to));
        self.sources.values.set(to, Some(from));
    }

    fn frame(&mut self) -> &mut Frame {
        self.group.frames.last_mut().expect("a strand runs in a frame")
    }

    fn terminate(&mut self, block: Block, step: &Execution) -> Result<(), Stop> {
        match step.op {
            Op::Branch => self.follow_edge(block, self.module[block].succs()[0], step.mask),
            Op::BranchConditional | Op::Switch => self.branch(block, step),
            Op::Return | Op::ReturnValue => {
                if let (Some(call), Some(&value)) = (self.frame().call, step.operands.first()) {
                    self.assign(step.mask, value, call);
                }
                Ok(())
            }
            Op::Kill | Op::TerminateInvocation => self.end(step.mask, Ending::Discards),
            Op::IgnoreIntersectionKHR => self.end(step.mask, Ending::IgnoresIntersection),
            Op::TerminateRayKHR => self.end(step.mask, Ending::TerminatesRay),
            Op::EmitMeshTasksEXT => self.event(step).and_then(|()| self.end(step.mask, Ending::Returns)),
            _ => self.lose(step.mask, "reaches OpUnreachable"),
        }
    }

    fn branch(&mut self, block: Block, step: &Execution) -> Result<(), Stop> {
        let succs = self.module[block].succs();
        let (mut targets, mut undecided) = (SmallVec::<[(Block, Mask); 4]>::new(), Mask::default());
        for lane in step.mask {
            let value = |arg: Reg| self.group.registers.get(lane, arg, 0);
            let target = match value(step.arg(0)) {
                None => {
                    undecided.insert(lane);
                    continue;
                }
                Some(truth) if step.op == Op::BranchConditional => succs[usize::from(truth == 0)],
                selector => {
                    succs[step.args[1..]
                        .iter()
                        .position(|&case| value(case) == selector)
                        .map_or(0, |at| at + 1)]
                }
            };
            match targets.iter_mut().find(|(known, _)| *known == target) {
                Some((_, mask)) => mask.insert(lane),
                None => targets.push((target, Mask(1 << lane))),
            }
        }
        if let Some(lane) = { undecided }.next() {
            self.suggest_defined(lane, step.operands[0]);
        }
        self.lose(undecided, "branches on an undefined value")?;
        for &(target, _) in &targets {
            self.trace.considered.insert(target);
        }
        self.suggest_targets(block, step);
        if step.op == Op::BranchConditional && succs.iter().any(|&target| self.is_loop_exit(target)) {
            let stays = targets.iter().any(|&(target, _)| !self.is_loop_exit(target));
            self.trips.set(block, if stays { self.trips.get(block) + 1 } else { 0 });
        }
        for (target, mask) in targets {
            self.follow_edge(block, target, mask)?;
        }
        Ok(())
    }

    pub(super) fn is_loop_exit(&self, block: Block) -> bool {
        matches!(self.program.cfg.role(block), Role::MergeOf(header) if self.module[header].merge().is_loop())
    }

    fn follow_edge(&mut self, from: Block, to: Block, mask: Mask) -> Result<(), Stop> {
        self.set_phis(from, to, mask)?;
        let program = self.program;
        // Where paths merely happen to join, a device need not reconverge.
        let reconverges = program.cfg.role(to) != Role::Plain || program.cases.contains(to);
        let strands = &mut self.frame().strands;
        let place = strands.partition_point(|strand| program.cfg.position(strand.block) > program.cfg.position(to));
        match strands.get_mut(place) {
            Some(strand) if strand.block == to && reconverges => strand.mask.0 |= mask.0,
            _ => strands.insert(
                place,
                Strand {
                    block: to,
                    next: 0,
                    mask,
                },
            ),
        }
        Ok(())
    }

    /// Phis take their values all at once, as one may be another's operand.
    fn set_phis(&mut self, from: Block, to: Block, mask: Mask) -> Result<(), Stop> {
        let (module, layout) = (self.module, self.layout);
        let phis = &module[to].phis;
        let Some(edge) = phis.first().and_then(|_| module[to].pred_index(from)) else {
            return Ok(());
        };
        let copies: SmallVec<[[Reg; 2]; 8]> = phis
            .iter()
            .map(|&phi| [module.operand(phi, edge), phi].map(|value| layout.reg(value)))
            .collect();
        for &phi in phis {
            self.sources.values.set(phi, Some(module.operand(phi, edge)));
        }
        self.group.registers.copy_at_once(mask, &copies);
        let cells: usize = copies.iter().map(|[_, to]| to.len as usize).sum();
        self.charge(u64::from(mask.0.count_ones()) * (cells + phis.len() + module[to].preds().len()) as u64 / 4)
    }
}
