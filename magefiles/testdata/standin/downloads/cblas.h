// The CBLAS names that Paddle's headers mention. Nothing that calls them is ever run.
#pragma once

enum CBLAS_ORDER { CblasRowMajor = 101, CblasColMajor };
enum CBLAS_TRANSPOSE { CblasNoTrans = 111, CblasTrans, CblasConjTrans };
enum CBLAS_UPLO { CblasUpper = 121, CblasLower };
enum CBLAS_DIAG { CblasNonUnit = 131, CblasUnit };
enum CBLAS_SIDE { CblasLeft = 141, CblasRight };
typedef CBLAS_ORDER CBLAS_LAYOUT;

#define CBLAS_ROUTINES(type) \
  void cblas_##type##axpy(...), cblas_##type##copy(...), cblas_##type##gemm(...), cblas_##type##gemv(...), cblas_##type##trsm(...)

extern "C" {
CBLAS_ROUTINES(s);
CBLAS_ROUTINES(d);
CBLAS_ROUTINES(c);
CBLAS_ROUTINES(z);
}
