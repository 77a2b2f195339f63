//! A matrix whose every row comes from one vector is the transpose of those vectors. Slang reads each matrix this way.

use smallvec::SmallVec;

use crate::fold::{FloatRules, build_folded};
use crate::ir::{Block, Cursor, Module, Op, Operands, Shape, Value};
use crate::util::Changed;

/// Whether a construct starts as a transposed matrix would.
pub(super) fn is_candidate(module: &Module, construct: Value) -> bool {
    matches!(module.shape(module.ty(construct)), Shape::Matrix { .. })
        && element(module, module.operand(construct, 0), 0).is_some()
}

pub(super) fn spot(module: &mut Module, floats: FloatRules, block: Block) -> Changed {
    let mut changed = false;
    module.rebuild_body(block, |cursor, inst| {
        if cursor.module.op(inst) == Op::CompositeConstruct
            && is_candidate(cursor.module, inst)
            && let Some(shuffles) = rows(cursor.module, inst)
        {
            rewrite(cursor, floats, inst, &shuffles);
            changed = true;
        }
        cursor.keep(inst);
    });
    changed
}

/// For each row, the operands of the shuffle that gives it.
fn rows(module: &Module, matrix: Value) -> Option<SmallVec<[Operands; 4]>> {
    let first_column = module.operand(matrix, 0);
    let mut rows = SmallVec::new();
    for row in 0..module.lane_count(first_column) as usize {
        let [source, _] = element(module, first_column, row)?;
        let mut shuffle = Operands::from_slice(&[source, source]);
        for column in module.operands(matrix) {
            let [vector, lane] = element(module, column, row)?;
            if vector != source {
                return None;
            }
            shuffle.push(lane);
        }
        rows.push(shuffle);
    }
    Some(rows).filter(|rows| !rows.is_empty())
}

/// The vector and the index that one element of a column is extracted from.
fn element(module: &Module, column: Value, row: usize) -> Option<[Value; 2]> {
    if module.op(column) != Op::CompositeConstruct || module.operand_count(column) != module.lane_count(column) as usize
    {
        return None;
    }
    let scalar = module.operand(column, row);
    let is_component = module.numeric_of(module.as_extract(scalar)?.composite()).is_some();
    is_component.then(|| module.args(scalar))
}

fn rewrite(cursor: &mut Cursor, floats: FloatRules, matrix: Value, shuffles: &[Operands]) {
    let module = &mut *cursor.module;
    let element = module.component_type(module.ty(module.operand(matrix, 0)));
    let row_type = module.vector_type(element, module.operand_count(matrix) as u32);
    let shape = [module.declaration(row_type), module.literal(shuffles.len() as u32)];
    let original_type = module.intern_type(Op::TypeMatrix, &shape);
    let mut rows = Operands::new();
    for operands in shuffles {
        rows.push(build_folded(cursor, floats, Op::VectorShuffle, row_type, operands));
    }
    let original = build_folded(cursor, floats, Op::CompositeConstruct, original_type, &rows);
    cursor.module.rewrite(matrix, Op::Transpose, &[original]);
}
