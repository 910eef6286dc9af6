; The value that another lane holds, for waves whose halves cannot exchange values directly.
define internal i32 @hsail.gather(i32 %from, i32 %value) convergent nounwind {
entry:
  br label %next
next:
  %lane = phi i32 [0, %entry], [%following, %next]
  %so.far = phi i32 [0, %entry], [%result, %next]
  %held = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %lane)
  %wanted = icmp eq i32 %from, %lane
  %result = select i1 %wanted, i32 %held, i32 %so.far
  %following = add i32 %lane, 1
  %done = icmp eq i32 %following, 64
  br i1 %done, label %end, label %next
end:
  ret i32 %result
}
declare i32 @llvm.amdgcn.readlane(i32, i32)
