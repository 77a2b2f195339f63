//! Takes out of a table of constant vectors the components that are the same in every row, such as the `w` of positions.
//!
//! Those then fold into their users, and the table shrinks. Apple's compiler has each invocation write all of it to
//! scratch memory. Where the target does not gain by the constants, that is done only if nothing reads them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::accesses::{Use, UseKind, uses_by_variable};
use crate::analysis::components::member;
use crate::analysis::cost::CostModel;
use crate::analysis::liveness::Liveness;
use crate::diagnostics::Error;
use crate::ir::{Cursor, Func, Module, Op, Operands, Shape, Value};
use crate::passes::{Pass, Progress, Unit};

pub(crate) const PASS: Pass = Pass::optimization(
    "narrow-tables",
    "drops the components that are the same throughout a table",
    run,
);

/// Drivers keep a shorter table in registers, and see such components for themselves.
const MIN_ROWS: usize = 16;

/// The components that differ between the rows of a table.
type Columns = SmallVec<[u32; 4]>;

/// What stands for a table.
struct Narrowed {
    variable: Value,
    columns: Columns,
    /// A row of the original, for the other components.
    first_row: Value,
}

fn run(unit: &mut Unit) -> Result<Progress, Error> {
    let (cfg, module) = (&*unit.cfg(), &mut unit.module);
    let mut tables = Vec::new();
    for (func, _) in cfg.functions() {
        for &variable in &module[func].variables {
            tables.extend(differing_columns(module, variable).map(|columns| (func, variable, columns)));
        }
    }
    let all_uses = uses_by_variable(module, cfg, tables.iter().map(|&(_, variable, _)| variable));
    tables.retain(|&(_, table, _)| {
        let reads_rows = |uses: &Vec<Use>| uses.iter().all(|found| reads_row(module, table, found));
        all_uses.get(&table).is_some_and(reads_rows)
    });
    if !tables.is_empty() && !CostModel::of(unit.options.target.gpu).prefers_constants {
        let live = Liveness::find(module, cfg);
        tables.retain(|(_, table, columns)| {
            all_uses[table]
                .iter()
                .all(|found| reads_only(module, &live, found, columns))
        });
    }
    let mut narrowed = FxHashMap::default();
    for (func, table, columns) in tables {
        narrowed.insert(table, Narrowed::new(module, func, table, columns));
    }
    if narrowed.is_empty() {
        return Ok(Progress::Unchanged);
    }
    for &block in cfg.blocks() {
        module.rebuild_body(block, |cursor, inst| {
            if let Some(load) = cursor.module.as_load(inst)
                && let Some(chain) = cursor.module.as_chain(load.pointer())
                && let Some(table) = narrowed.get(&chain.base())
            {
                table.rewrite_load(cursor, inst);
            }
            cursor.keep(inst);
        });
    }
    Ok(Progress::Changed)
}

/// `None` unless a variable starts out as many constant vectors, of which some components differ and some do not.
fn differing_columns(module: &Module, variable: Value) -> Option<Columns> {
    let rows = module.initializer(variable)?;
    let is_array = matches!(module.shape(module.ty(rows)), Shape::Array { .. });
    if !is_array || module.op(rows) != Op::ConstantComposite || module.operand_count(rows) < MIN_ROWS {
        return None;
    }
    let first = module.operand(rows, 0);
    let (first_lanes, mut differs) = (module.constant_lanes(first)?, [false; 4]);
    for row in module.operands(rows) {
        for (lane, bits) in module.constant_lanes(row)?.into_iter().enumerate() {
            differs[lane] |= bits != first_lanes[lane];
        }
    }
    let columns: Columns = (0..4).filter(|&lane| differs[lane as usize]).collect();
    let is_narrower = (1..module.lane_count(first) as usize).contains(&columns.len());
    (is_narrower && module.is_plain_data(module.ty(first))).then_some(columns)
}

/// Whether a use is a step of loading one whole row.
fn reads_row(module: &Module, table: Value, found: &Use) -> bool {
    match found.kind {
        UseKind::Chain => found.pointer == table && module.operand_count(found.inst) == 2,
        UseKind::Load => found.pointer != table,
        _ => false,
    }
}

/// Whether a use needs no other components of a row than these.
fn reads_only(module: &Module, live: &Liveness, found: &Use, columns: &Columns) -> bool {
    let is_read = |&lane: &u32| live.members(found.inst) & member(lane) != 0;
    let mut read = (0..module.lane_count(found.inst)).filter(is_read);
    found.kind != UseKind::Load || read.all(|lane| columns.contains(&lane))
}

impl Narrowed {
    fn new(module: &mut Module, func: Func, table: Value, columns: Columns) -> Self {
        let rows = module.initializer(table).expect("a table has an initializer");
        let first_row = module.operand(rows, 0);
        let row_type = module.vector_type(module.component_type(module.ty(first_row)), columns.len() as u32);
        let mut narrow_rows = Vec::new();
        for index in 0..module.operand_count(rows) {
            let row = module.operand(rows, index);
            let parts: Operands = columns.iter().map(|&lane| module.operand(row, lane as usize)).collect();
            narrow_rows.push(match parts[..] {
                [scalar] => scalar,
                _ => module.constant_composite(row_type, &parts),
            });
        }
        let ty = module.array_type(row_type, narrow_rows.len() as u32);
        let contents = module.constant_composite(ty, &narrow_rows);
        let variable = module.local_variable(func, ty, Some(contents));
        module[variable].decorations = module[table].decorations;
        module.copy_name(table, variable);
        Self {
            variable,
            columns,
            first_row,
        }
    }

    /// Makes the load of a row into a construct of it.
    fn rewrite_load(&self, cursor: &mut Cursor, load: Value) {
        let index = cursor.module.operand(cursor.module.operand(load, 0), 1);
        let pointer = cursor.access_chain(self.variable, &[index]);
        let row = cursor.load(pointer);
        cursor.module[row].decorations = cursor.module[load].decorations;
        let mut parts: Operands = cursor.module.operands(self.first_row).collect();
        for (position, &lane) in (0..).zip(&self.columns) {
            parts[lane as usize] = if self.columns.len() == 1 {
                row
            } else {
                cursor.extract(row, position)
            };
        }
        cursor.module.rewrite(load, Op::CompositeConstruct, &parts);
    }
}
