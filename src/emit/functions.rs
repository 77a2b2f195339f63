//! Writes functions, with their blocks in structured order.

use smallvec::SmallVec;

use super::Emitter;
use super::globals::number_words;
use crate::analysis::Cfg;
use crate::ir::{Block, Decorations, Func, GLSL_SET, Loc, Location, Merge, Module, Op, Type, Value};
use crate::spv::Grammar;
use crate::util::IdMap;

pub(super) struct FunctionState {
    grammar: &'static Grammar,
    labels: IdMap<Block, u32>,
    glsl_set: Option<Value>,
    /// The handle of `location`, so that an unchanged one is seen at a glance.
    pub loc: Loc,
    pub location: Location,
}

impl FunctionState {
    pub fn new(module: &Module) -> Self {
        Self {
            grammar: Grammar::get(),
            labels: IdMap::new(module.block_count()),
            glsl_set: module.find_import(GLSL_SET),
            loc: Loc::NONE,
            location: Location::default(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn functions(&mut self, cfg: &Cfg) {
        let module = self.module;
        for &import in module
            .live_functions()
            .iter()
            .filter(|&&func| module[func].entry().is_none())
        {
            self.function(cfg, import, &[]);
        }
        for (func, blocks) in cfg.functions() {
            self.function(cfg, func, blocks);
        }
    }

    fn function(&mut self, cfg: &Cfg, func: Func, blocks: &[Block]) {
        let module = self.module;
        let function = &module[func];
        self.locate_line(module[function.value].loc);
        let words = [
            self.type_id(module.ty(function.value)),
            self.id(function.value),
            function.control,
        ];
        let signature = self.word(function.signature);
        self.code.write(Op::Function, words, &[signature]);
        self.decorate(function.value);
        for &param in &function.params {
            self.inst(module, param);
        }
        for (index, &block) in blocks.iter().enumerate() {
            let label = self.label(block);
            self.code.write(Op::Label, [label], &[]);
            if index == 0 {
                for &variable in &function.variables {
                    self.inst(module, variable);
                }
            }
            self.block(cfg, block);
        }
        self.code.write(Op::FunctionEnd, [], &[]);
    }

    #[inline]
    pub(super) fn type_id(&mut self, ty: Type) -> u32 {
        self.word(self.module.declaration(ty))
    }

    #[inline]
    fn label(&mut self, block: Block) -> u32 {
        if self.body.labels[block] == 0 {
            self.body.labels[block] = self.fresh_id();
        }
        self.body.labels[block]
    }

    fn phis(&mut self, cfg: &Cfg, block: Block) {
        let (module, preds) = (self.module, self.module[block].preds());
        // In the order of the blocks, so that optimizing the output again gives the same bytes.
        let mut edges: SmallVec<[usize; 4]> = (0..preds.len()).collect();
        edges.sort_unstable_by_key(|&edge| cfg.position(preds[edge]));
        for &phi in &module[block].phis {
            let start = self.open_inst(module, phi, Op::Phi);
            for &edge in &edges {
                let pair = [self.word(module.operand(phi, edge)), self.label(preds[edge])];
                self.code.0.extend(pair);
            }
            self.close_inst(module, phi, start);
        }
    }

    fn block(&mut self, cfg: &Cfg, block: Block) {
        let module = self.module;
        let data = &module[block];
        if !data.phis.is_empty() {
            self.phis(cfg, block);
        }
        self.body(module, &data.body);
        self.ending(block);
        self.forget_handles();
        (self.body.loc, self.body.location) = (Loc::NONE, Location::default());
    }

    /// The module is a parameter so that the compiler knows that nothing here changes it.
    #[inline(never)]
    fn body(&mut self, module: &Module, insts: &[Value]) {
        for &inst in insts {
            if self.handles.defer(module, inst) {
                continue;
            }
            self.locate(module[inst].loc);
            self.handles_for(module, inst);
            self.inst(module, inst);
        }
    }

    #[inline(always)]
    pub(super) fn inst(&mut self, module: &Module, inst: Value) {
        let op = module.op(inst);
        let start = match self.body.grammar.layout(op) {
            Some(layout) if layout.has_type => self.open_inst(module, inst, op),
            Some(layout) => {
                let start = self.code.open(op);
                if layout.has_result {
                    let id = self.id(inst);
                    self.code.push(id);
                }
                start
            }
            None => self.open_extended(inst, op),
        };
        self.operands(module.stored_operands(inst));
        self.close_inst(module, inst, start);
    }

    fn open_extended(&mut self, inst: Value, op: Op) -> usize {
        let start = self.open_inst(self.module, inst, Op::ExtInst);
        let (set, number) = match op.glsl_number() {
            Some(number) => (
                self.body
                    .glsl_set
                    .expect("whoever makes a GLSL instruction imports the set"),
                number,
            ),
            None => self.marker_prefix(op),
        };
        let set = self.word(set);
        self.code.0.extend([set, number]);
        start
    }

    #[inline(always)]
    fn open_inst(&mut self, module: &Module, inst: Value, op: Op) -> usize {
        let words = [
            op.opcode().into(),
            self.word(module.declaration(module.ty(inst))),
            self.id(inst),
        ];
        self.code.0.extend(words);
        self.code.0.len() - words.len()
    }

    #[inline(always)]
    pub(super) fn operands(&mut self, operands: &[Value]) {
        for &operand in operands {
            let word = self.word(operand);
            self.code.push(word);
        }
    }

    #[inline(always)]
    fn close_inst(&mut self, module: &Module, inst: Value, start: usize) {
        self.code.close(start);
        if module[inst].decorations != Decorations::NONE {
            self.write_decorations(inst);
        }
    }

    fn ending(&mut self, block: Block) {
        let module = self.module;
        let data = &module[block];
        self.locate(module.ending_loc(block));
        self.handles_for(module, data.terminator);
        match data.merge() {
            Merge::None => {}
            Merge::Selection { merge, control } => {
                let merge = self.label(merge);
                self.code.write(Op::SelectionMerge, [merge, control], &[]);
            }
            Merge::Loop {
                merge,
                continue_target,
                control,
            } => {
                let labels = [self.label(merge), self.label(continue_target)];
                self.code
                    .write(Op::LoopMerge, labels, &module.literal_operands(control, 0));
            }
        }
        let (terminator, op) = (data.terminator, module.ending(block));
        let start = self.code.open(op);
        let mut operands = module.operands(terminator);
        if let Some(first) = operands.next() {
            let word = self.word(first);
            self.code.push(word);
        }
        for (index, &succ) in data.succs().iter().enumerate() {
            if op == Op::Switch
                && index > 0
                && let Some(case) = operands.next()
            {
                let (low, high) = number_words(module.shape(module.ty(case)), module.scalar_bits(case));
                self.code.0.extend([low].into_iter().chain(high));
            }
            let label = self.label(succ);
            self.code.push(label);
        }
        for operand in operands {
            let word = self.word(operand);
            self.code.push(word);
        }
        self.code.close(start);
    }
}
