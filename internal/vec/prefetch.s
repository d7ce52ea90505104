//go:build goexperiment.simd && amd64.v3

#include "textflag.h"

// Each ends with VZEROUPPER, since the return from assembly runs an SSE instruction.

// func PrefetchLines(first uintptr, stride, count int)
TEXT ·PrefetchLines(SB), NOSPLIT, $0-24
	MOVQ first+0(FP), AX
	MOVQ stride+8(FP), DX
	MOVQ count+16(FP), CX

next:
	PREFETCHT1 (AX)
	ADDQ       DX, AX
	DECQ       CX
	JG         next
	VZEROUPPER
	RET

// func PrefetchAround(base unsafe.Pointer, places []int, around *[4]int)
TEXT ·PrefetchAround(SB), NOSPLIT, $0-40
	MOVQ base+0(FP), BX
	MOVQ places_base+8(FP), AX
	MOVQ places_len+16(FP), SI
	MOVQ around+32(FP), CX
	MOVQ 0(CX), R8
	MOVQ 8(CX), R9
	MOVQ 16(CX), R10
	MOVQ 24(CX), R11
	LEAQ (AX)(SI*8), CX

next:
	MOVQ       (AX), DX
	LEAQ       (BX)(DX*4), DX
	PREFETCHT0 (DX)(R8*1)
	PREFETCHT0 (DX)(R9*1)
	PREFETCHT0 (DX)(R10*1)
	PREFETCHT0 (DX)(R11*1)
	ADDQ       $8, AX
	CMPQ       AX, CX
	JB         next
	VZEROUPPER
	RET
