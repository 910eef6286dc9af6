; A number with the sign of a * b + c - r, worked out exactly. All four must be finite.
define internal double @hsail.excess(double %a, double %b, double %c, double %r) convergent nounwind noinline {
  ; Scale the larger of a * b and c to about 1, so that nothing below overflows or underflows.
  %ea = call i32 @hsail.exponent(double %a)
  %eb = call i32 @hsail.exponent(double %b)
  %ec = call i32 @hsail.exponent(double %c)
  %ep = add i32 %ea, %eb
  %product.leads = icmp sgt i32 %ep, %ec
  %e = select i1 %product.leads, i32 %ep, i32 %ec
  %dp = sub i32 %ep, %e
  %dc = sub i32 %ec, %e
  %dr = sub i32 0, %e
  %as = call double @hsail.rescale(double %a, i32 %dp)
  %bs = call double @hsail.rescale(double %b, i32 0)
  %cs = call double @hsail.rescale(double %c, i32 %dc)
  %rs = call double @__ocml_ldexp_f64(double %r, i32 %dr)
  ; Add the terms into four doubles whose bits do not overlap, after Shewchuk.
  %high = fmul double %as, %bs
  %minus.high = fneg double %high
  %low = call double @llvm.fma.f64(double %as, double %bs, double %minus.high)
  %s1 = fadd double %cs, %low
  %x1 = call double @hsail.lost(double %cs, double %low)
  %x3 = fadd double %s1, %high
  %x2 = call double @hsail.lost(double %s1, double %high)
  %minus.r = fneg double %rs
  %t1 = fadd double %minus.r, %x1
  %y1 = call double @hsail.lost(double %minus.r, double %x1)
  %t2 = fadd double %t1, %x2
  %y2 = call double @hsail.lost(double %t1, double %x2)
  %y4 = fadd double %t2, %x3
  %y3 = call double @hsail.lost(double %t2, double %x3)
  ; The largest that is not zero has the sign of the whole.
  %has2 = fcmp one double %y2, 0.0
  %has3 = fcmp one double %y3, 0.0
  %has4 = fcmp one double %y4, 0.0
  %z2 = select i1 %has2, double %y2, double %y1
  %z3 = select i1 %has3, double %y3, double %z2
  %z4 = select i1 %has4, double %y4, double %z3
  ret double %z4
}

; The exponent of x; that of zero is below any product's.
define internal i32 @hsail.exponent(double %x) nounwind {
  %e = call i32 @llvm.amdgcn.frexp.exp.i32.f64(double %x)
  %zero = fcmp oeq double %x, 0.0
  %result = select i1 %zero, i32 -5000, i32 %e
  ret i32 %result
}

; The significand of x times 2 to the e. Of a far smaller term only the sign matters.
define internal double @hsail.rescale(double %x, i32 %e) convergent nounwind {
  %significand = call double @llvm.amdgcn.frexp.mant.f64(double %x)
  %far = icmp slt i32 %e, -300
  %near = select i1 %far, i32 -300, i32 %e
  %result = call double @__ocml_ldexp_f64(double %significand, i32 %near)
  ret double %result
}

; What rounding takes from a + b.
define internal double @hsail.lost(double %a, double %b) nounwind {
  %sum = fadd double %a, %b
  %b.kept = fsub double %sum, %a
  %a.kept = fsub double %sum, %b.kept
  %a.lost = fsub double %a, %a.kept
  %b.lost = fsub double %b, %b.kept
  %result = fadd double %a.lost, %b.lost
  ret double %result
}
