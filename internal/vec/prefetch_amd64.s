#include "textflag.h"

// func Prefetch(s []float32)
TEXT ·Prefetch(SB), NOSPLIT, $0-24
	MOVQ s_base+0(FP), AX
	MOVQ s_len+8(FP), CX
	LEAQ (AX)(CX*4), CX

next:
	PREFETCHT1 (AX)
	ADDQ       $64, AX
	CMPQ       AX, CX
	JB         next
	RET
