//go:build !purego

#include "textflag.h"

#define LOW      Y0 // the sum of the bytes so far
#define EARLIER  Y1 // the sum of LOW as it stood before each step
#define HIGH     Y2 // the sum of the bytes, weighted by their place within a step
#define ZERO     Y3
#define ONES     Y4
#define WEIGHTS0 Y5
#define WEIGHTS1 Y6

// func sumsAVX2(b []byte, w *[step]int8) (low, high uint32)
TEXT ·sumsAVX2(SB), NOSPLIT, $0-40
	MOVQ     b_base+0(FP), SI
	MOVQ     b_len+8(FP), CX
	MOVQ     w+24(FP), AX
	VMOVDQU  (AX), WEIGHTS0
	VMOVDQU  32(AX), WEIGHTS1
	VPXOR    LOW, LOW, LOW
	VPXOR    EARLIER, EARLIER, EARLIER
	VPXOR    HIGH, HIGH, HIGH
	VPXOR    ZERO, ZERO, ZERO
	VPCMPEQW ONES, ONES, ONES
	VPABSW   ONES, ONES

step:
	VMOVDQU    (SI), Y7
	VMOVDQU    32(SI), Y8
	VPADDD     LOW, EARLIER, EARLIER
	VPSADBW    ZERO, Y7, Y9
	VPSADBW    ZERO, Y8, Y10
	VPADDD     Y9, Y10, Y9
	VPADDD     Y9, LOW, LOW
	VPMADDUBSW WEIGHTS0, Y7, Y7
	VPMADDUBSW WEIGHTS1, Y8, Y8
	VPMADDWD   ONES, Y7, Y7
	VPMADDWD   ONES, Y8, Y8
	VPADDD     Y7, Y8, Y7
	VPADDD     Y7, HIGH, HIGH
	ADDQ       $64, SI
	SUBQ       $64, CX
	JA         step

	// Each byte also counts 64 times for every later step.
	VPSLLD $6, EARLIER, EARLIER
	VPADDD EARLIER, HIGH, HIGH

	// Add across the lanes of both sums at once.
	VPHADDD      HIGH, LOW, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPHADDD      X0, X0, X0
	VMOVD        X0, AX
	VPEXTRD      $1, X0, BX
	MOVL         AX, low+32(FP)
	MOVL         BX, high+36(FP)
	VZEROUPPER
	RET
