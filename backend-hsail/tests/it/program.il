mdef(7)_out(1)_in(1)
mov out0, in0
mend
il_cs_2_0
dcl_cb cb0[15]
;$$$$$$$$$$
endmain
;DEBUGSTART
func 9 ; not_a_function
;DEBUGEND
;DEBUGSTART
;DEBUGEND
func 1024 ; __OpenCL_deep_kernel
dcl_typeless_uav_id(8)_stride(4)_length(16)_access(private)
call 1026
call 1027
ret
endfunc ; __OpenCL_deep_kernel
;ARGSTART:__OpenCL_deep_kernel
;version:3:1:111
;device:pitcairn
;uniqueid:1024
;memory:uavprivate:16
;memory:hwlocal:100
;cws:8:4:1
;pointer:from:float:1:1:0:c:10:16:RO
;constarg:0:from
;value:how:u32:1:1:16
;image:to:2DA:WO:0:1:32
;sampler:how:0:0:0
;sampler:fixed:1:1:22
;function:2:1026:1027
;reflection:0:float4*
;reflection:1:sampler_t
;ARGEND:__OpenCL_deep_kernel
func 1025 ; __OpenCL_shallow_kernel
call 1028
ret
endfunc ; __OpenCL_shallow_kernel
;ARGSTART:__OpenCL_shallow_kernel
;uniqueid:1025
;function:1:1028
;ARGEND:__OpenCL_shallow_kernel
func 1026 ; left
call 1028
ret
endfunc ; left
;ARGSTART:left
;uniqueid:1026
;memory:hwprivate:32
;function:1:1028
;printf_fmt:1:2:4:8:10:a:b; %d %f\n;
;ARGEND:left
func 1027 ; right
call 1028
ret
endfunc ; right
;ARGSTART:right
;uniqueid:1027
;memory:hwprivate:8
;function:1:1028
;ARGEND:right
mdef(1028)_out(0)_in(0) ; leaf
mcall(7) (r0), (r1)
mend ; leaf
;ARGSTART:leaf
;uniqueid:1028
;memory:hwprivate:64
;memory:hwlocal:20
;intrinsic:1:7
;ARGEND:leaf
;#DATASTART:12
;#float:0:1:3f800000
;#i16:8:2:1:ffff
;#DATAEND
;#DATASTART:2:4
;#struct:1:2:a:b
;#DATAEND:2
end
