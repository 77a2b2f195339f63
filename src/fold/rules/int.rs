//! Integer arithmetic, which wraps.

rules! {
    add_zero:        (IAdd x 0)                   => x;
    add_constants:   (IAdd (IAdd x a) b)          => (IAdd x (IAdd a b));
    add_to_sub:      (IAdd (ISub x a) b)          => (IAdd x (ISub b a));
    add_to_sub_from: (IAdd (ISub a x) b)          => (ISub (IAdd a b) x);
    add_undoes_sub:  (IAdd (ISub x y) y)          => x;
    add_negated:     (IAdd x (SNegate y))         => (ISub x y);
    div_mod_rejoin:  (IAdd (IMul (UDiv x y) y) (UMod x y)) => x;

    sub_zero:        (ISub x 0)                   => x;
    sub_self:        (ISub x x)                   => 0;
    sub_from_add:    (ISub (IAdd x a) b)          => (IAdd x (ISub a b));
    sub_constants:   (ISub (ISub x a) b)          => (ISub x (IAdd a b));
    sub_undoes_add:  (ISub (IAdd x y) y)          => x;
    sub_undoes_add2: (ISub (IAdd y x) y)          => x;
    sub_twice:       (ISub x (ISub x y))          => y;
    sub_quotient:    (ISub x (IMul (UDiv x a) a)) => (UMod x a);
    sub_negated:     (ISub x (SNegate y))         => (IAdd x y);
    negate_twice:    (SNegate (SNegate x))        => x;
    negate_sub:      (SNegate (ISub x y))         => (ISub y x);

    mul_zero:        (IMul x 0)                   => 0;
    mul_one:         (IMul x 1)                   => x;
    mul_constants:   (IMul (IMul x a) b)          => (IMul x (IMul a b));

    udiv_one:        (UDiv x 1)                   => x;
    udiv_of_zero:    (UDiv 0 x)                   => 0;
    udiv_constants:  (UDiv (UDiv x a) b)          => (UDiv x (IMul a b)), if (ULessThanEqual b (UDiv (-1) a));
    udiv_of_mod:     (UDiv (UMod x a) b)          => 0, if (ULessThanEqual a b);
    sdiv_one:        (SDiv x 1)                   => x;
    umod_one:        (UMod x 1)                   => 0;
    umod_of_zero:    (UMod 0 x)                   => 0;
    umod_constants:  (UMod (UMod x a) b)          => (UMod x b), if (IEqual (UMod a b) 0);
    umod_of_smaller: (UMod (UMod x a) b)          => (UMod x a), if (ULessThanEqual a b);
    smod_one:        (SMod x 1)                   => 0;
    srem_one:        (SRem x 1)                   => 0;

    and_zero:        (BitwiseAnd x 0)             => 0;
    and_ones:        (BitwiseAnd x (-1))          => x;
    and_self:        (BitwiseAnd x x)             => x;
    and_constants:   (BitwiseAnd (BitwiseAnd x a) b) => (BitwiseAnd x (BitwiseAnd a b));
    and_drops_or:    (BitwiseAnd (BitwiseOr x a) b)  => (BitwiseAnd x b), if (IEqual (BitwiseAnd a b) 0);
    and_within_or:   (BitwiseAnd (BitwiseOr x a) b)  => b, if (IEqual (BitwiseAnd a b) b);
    and_after_shift: (BitwiseAnd (ShiftRightLogical x a) b) => (ShiftRightLogical x a),
                     if (IEqual (BitwiseAnd (ShiftRightLogical (-1) a) b) (ShiftRightLogical (-1) a));
    or_zero:         (BitwiseOr x 0)              => x;
    or_ones:         (BitwiseOr x (-1))           => (-1);
    or_self:         (BitwiseOr x x)              => x;
    or_constants:    (BitwiseOr (BitwiseOr x a) b) => (BitwiseOr x (BitwiseOr a b));
    xor_zero:        (BitwiseXor x 0)             => x;
    xor_self:        (BitwiseXor x x)             => 0;
    xor_constants:   (BitwiseXor (BitwiseXor x a) b) => (BitwiseXor x (BitwiseXor a b));
    not_twice:       (Not (Not x))                => x;

    shl_zero:        (ShiftLeftLogical x 0)       => x;
    shl_of_zero:     (ShiftLeftLogical 0 x)       => 0;
    shl_constants:   (ShiftLeftLogical (ShiftLeftLogical x a) b) => (ShiftLeftLogical x (IAdd a b)),
                     if (ULessThan (IAdd a b) width);
    shr_zero:        (ShiftRightLogical x 0)      => x;
    shr_of_zero:     (ShiftRightLogical 0 x)      => 0;
    shr_constants:   (ShiftRightLogical (ShiftRightLogical x a) b) => (ShiftRightLogical x (IAdd a b)),
                     if (ULessThan (IAdd a b) width);
    sar_zero:        (ShiftRightArithmetic x 0)   => x;

    umin_self:       (UMin x x)                   => x;
    umax_self:       (UMax x x)                   => x;
    smin_self:       (SMin x x)                   => x;
    smax_self:       (SMax x x)                   => x;
    umax_zero:       (UMax x 0)                   => x;
    umin_zero:       (UMin x 0)                   => 0;
}
