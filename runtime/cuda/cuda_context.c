#include "cuda_context.h"

static rs_status enter(struct rs_cuda_scope *scope, rs_cu_context context) {
  RS_TRY(rs_cuda_check_process());
  rs_cu_context current;
  RS_CUDA_TRY(rs_cuda.context_current(&current), "read the current context");
  if (current != context) {
    RS_CUDA_TRY(rs_cuda.context_push(context), "enter the context");
    scope->has_pushed = true;
  }
  return rs_cuda_check(rs_cuda.exchange_capture_mode(&scope->capture_mode),
                       "relax the capture mode");
}

struct rs_cuda_scope rs_cuda_enter(rs_cu_context context) {
  struct rs_cuda_scope scope = {.capture_mode = RS_CU_STREAM_CAPTURE_MODE_RELAXED};
  scope.status = enter(&scope, context);
  return scope;
}

void rs_cuda_leave(const struct rs_cuda_scope *scope) {
  unsigned mode = scope->capture_mode;
  if (scope->status == RS_OK)
    rs_cuda.exchange_capture_mode(&mode);
  rs_cu_context context;
  if (scope->has_pushed)
    rs_cuda.context_pop(&context);
}
