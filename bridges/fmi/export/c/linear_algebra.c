/* What numba asks of BLAS and LAPACK for @, dot, norm, solve, inv and det. model.c includes this file.
 *
 * Matrices are stored by columns. A letter comes in the low byte of an int. Other kinds of number
 * than double are refused with -1.
 */
static int is(int letter, char wanted) { return (char)letter == wanted; }

static double entry(const double *matrix, int transposed, ptrdiff_t stride, ptrdiff_t i, ptrdiff_t j) {
    return is(transposed, 'n') ? matrix[i + j * stride] : matrix[j + i * stride];
}

int numba_xxgemm(int kind, int a_transposed, int b_transposed, ptrdiff_t m, ptrdiff_t n, ptrdiff_t k,
                 const double *alpha, const double *a, ptrdiff_t a_stride, const double *b,
                 ptrdiff_t b_stride, const double *beta, double *c, ptrdiff_t c_stride) {
    if (!is(kind, 'd')) return -1;
    for (ptrdiff_t j = 0; j < n; j++)
        for (ptrdiff_t i = 0; i < m; i++) {
            double sum = 0, *result = &c[i + j * c_stride];
            for (ptrdiff_t l = 0; l < k; l++)
                sum += entry(a, a_transposed, a_stride, i, l) * entry(b, b_transposed, b_stride, l, j);
            *result = *alpha * sum + (*beta == 0 ? 0 : *beta * *result);
        }
    return 0;
}

int numba_xxgemv(int kind, int transposed, ptrdiff_t m, ptrdiff_t n, const double *alpha,
                 const double *a, ptrdiff_t stride, const double *x, const double *beta, double *y) {
    ptrdiff_t rows = is(transposed, 'n') ? m : n, columns = m + n - rows;
    return numba_xxgemm(kind, transposed, 'n', rows, 1, columns, alpha, a, stride, x, columns, beta, y, rows);
}

int numba_xxdot(int kind, int conjugate, ptrdiff_t n, const double *x, const double *y, double *sum) {
    const double one = 1, zero = 0;
    return numba_xxgemm(kind, 't', 'n', 1, 1, n, &one, x, n, y, n, &zero, sum, 1);
}

/* numba passes the first element, also where the stride is negative. */
int numba_xxnrm2(int kind, ptrdiff_t n, const double *x, ptrdiff_t stride, double *norm) {
    if (!is(kind, 'd')) return -1;
    *norm = 0;
    for (ptrdiff_t i = 0; i < n; i++) *norm = hypot(*norm, x[i * stride]);
    return 0;
}

static void swap(double *a, double *b) {
    double first = *a;
    *a = *b, *b = first;
}

/* Factor a square matrix as P L U, in place. Rows count from 1. Returns the first with no pivot. */
int numba_xxgetrf(int kind, ptrdiff_t m, ptrdiff_t n, double *a, ptrdiff_t stride, int32_t *pivots) {
    if (!is(kind, 'd') || m != n) return -1;
    for (ptrdiff_t k = 0; k < n; k++) {
        double *column = a + k * stride;
        ptrdiff_t largest = k;
        for (ptrdiff_t i = k; i < n; i++)
            if (fabs(column[i]) > fabs(column[largest])) largest = i;
        if (column[largest] == 0) return k + 1;
        pivots[k] = largest + 1;
        for (ptrdiff_t j = 0; j < n; j++) swap(&a[k + j * stride], &a[largest + j * stride]);
        for (ptrdiff_t i = k + 1; i < n; i++) column[i] /= column[k];
        for (ptrdiff_t j = k + 1; j < n; j++)
            for (ptrdiff_t i = k + 1; i < n; i++) a[i + j * stride] -= column[i] * a[k + j * stride];
    }
    return 0;
}

/* Solve P L U x = b, in place of b. */
static void substitute(ptrdiff_t n, const double *factors, ptrdiff_t stride, const int32_t *pivots, double *b) {
    for (ptrdiff_t k = 0; k < n; k++) swap(&b[k], &b[pivots[k] - 1]);
    for (ptrdiff_t k = 0; k < n; k++)
        for (ptrdiff_t i = k + 1; i < n; i++) b[i] -= factors[i + k * stride] * b[k];
    for (ptrdiff_t k = n; k--;) {
        b[k] /= factors[k + k * stride];
        for (ptrdiff_t i = 0; i < k; i++) b[i] -= factors[i + k * stride] * b[k];
    }
}

int numba_xgesv(int kind, ptrdiff_t n, ptrdiff_t columns, double *a, ptrdiff_t a_stride, int32_t *pivots,
                double *b, ptrdiff_t b_stride) {
    int singular = numba_xxgetrf(kind, n, n, a, a_stride, pivots);
    for (ptrdiff_t j = 0; j < columns && !singular; j++) substitute(n, a, a_stride, pivots, b + j * b_stride);
    return singular;
}

/* Replace a matrix's factors by its inverse. */
int numba_ez_xxgetri(int kind, ptrdiff_t n, double *a, ptrdiff_t stride, int32_t *pivots) {
    double *factors = NRT_Allocate(sizeof(double) * n * stride);
    if (!factors) return 1;
    memcpy(factors, a, sizeof(double) * n * stride);
    for (ptrdiff_t j = 0; j < n; j++) {
        for (ptrdiff_t i = 0; i < n; i++) a[i + j * stride] = i == j;
        substitute(n, factors, stride, pivots, a + j * stride);
    }
    NRT_Free(factors);
    return 0;
}
