// A clang plug-in that puts the common case of each SanitizerCoverage hook in line.
//
// An edge usually only counts, and loads, stores and comparisons matter only
// while the monitor watches them. Calling the runtime to find that out would cost several times
// what the target's own code does. It also hooks the writes that SanitizerCoverage leaves out.
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "agents/abi/shared.h"

namespace reprise {
namespace {

enum class HookKind { edge, access, comparison };

std::optional<HookKind> hook_kind(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  llvm::StringRef name = callee != nullptr ? callee->getName() : "";
  if (!llvm::isa<llvm::CallInst>(call) || !name.consume_front("__sanitizer_cov_"))
    return std::nullopt;
  if (name == "trace_pc_guard") return HookKind::edge;
  if (name.starts_with("load") || name.starts_with("store")) return HookKind::access;
  if (name.contains("cmp") || name == "trace_switch") return HookKind::comparison;
  return std::nullopt;
}

/// Rewrites the hooks of one function.
///
/// The shared memory's address and its flags stay in registers. A flag is set only as a run starts
/// or as the only task starts a second, so it is enough to read them again after each real call.
class FunctionHooks {
 public:
  FunctionHooks(llvm::Function& function, llvm::GlobalVariable& shared_pointer)
      : function_(function),
        shared_pointer_(shared_pointer),
        code_(&function.getEntryBlock().front()),
        shared_(code_.CreateAlloca(code_.getPtrTy())),
        flags_(code_.CreateAlloca(code_.getInt16Ty())) {}

  void put_in_line(llvm::ArrayRef<llvm::CallBase*> calls) {
    read_flags_before(*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (llvm::CallBase* call : calls) {
      if (!hook_kind(*call) && !llvm::isa<llvm::IntrinsicInst>(call)) read_flags_after(*call);
    }
    for (llvm::CallBase* call : calls) {
      const std::optional<HookKind> kind = hook_kind(*call);
      if (!kind) continue;
      code_.SetInsertPoint(call);
      if (kind == HookKind::edge) {
        count_in_line(*call);
      } else {
        llvm::Value* wanted = is_set(kind == HookKind::access ? kWatch : kLogComparisons);
        call->moveBefore(llvm::SplitBlockAndInsertIfThen(wanted, call, false, rarely()));
      }
    }
    llvm::DominatorTree dominators(function_);
    llvm::PromoteMemToReg({shared_, flags_}, dominators);
  }

 private:
  static constexpr uint16_t kWatch = 0x00ff;
  static constexpr uint16_t kLogComparisons = 0xff00;
  static_assert(offsetof(reprise_header, log_comparisons) == offsetof(reprise_header, watch) + 1);

  void read_flags_before(llvm::Instruction& instruction) {
    code_.SetInsertPoint(&instruction);
    code_.CreateStore(code_.CreateLoad(code_.getPtrTy(), &shared_pointer_), shared_);
    code_.CreateStore(
        code_.CreateLoad(code_.getInt16Ty(), member(offsetof(reprise_shared, header.watch))),
        flags_);
  }

  void read_flags_after(llvm::CallBase& call) {
    if (call.isMustTailCall()) return;
    if (!call.isTerminator()) return read_flags_before(*call.getNextNode());
    for (llvm::BasicBlock* next : llvm::successors(&call))
      read_flags_before(*next->getFirstInsertionPt());
  }

  /// The same as the runtime's __sanitizer_cov_trace_pc_guard, unless that has more to do.
  void count_in_line(llvm::CallBase& call) {
    llvm::Value* index = code_.CreateZExt(
        code_.CreateLoad(code_.getInt32Ty(), call.getArgOperand(0)), code_.getInt64Ty());
    llvm::Value* counter = code_.CreatePtrAdd(member(offsetof(reprise_shared, counters)), index);
    llvm::Value* hits = code_.CreateLoad(code_.getInt8Ty(), counter);
    llvm::Value* fuel_address = member(offsetof(reprise_shared, header.fuel));
    llvm::Value* fuel = code_.CreateLoad(code_.getInt64Ty(), fuel_address);
    llvm::Value* needs_runtime =
        code_.CreateOr(code_.CreateICmpSLE(fuel, code_.getInt64(1)), is_set(kWatch));

    llvm::Instruction* slow = nullptr;
    llvm::Instruction* fast = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(needs_runtime, &call, &slow, &fast, rarely());
    call.moveBefore(slow);
    code_.SetInsertPoint(fast);
    code_.SetCurrentDebugLocation(call.getDebugLoc());
    code_.CreateStore(
        code_.CreateBinaryIntrinsic(llvm::Intrinsic::uadd_sat, hits, code_.getInt8(1)), counter);
    code_.CreateStore(code_.CreateSub(fuel, code_.getInt64(1)), fuel_address);
    code_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(code_.CreateIsNull(hits), fast, false));
    list_as_touched(index);
  }

  void list_as_touched(llvm::Value* index) {
    llvm::Value* count_address = member(offsetof(reprise_shared, header.touched_count));
    llvm::Value* count = code_.CreateLoad(code_.getInt32Ty(), count_address);
    code_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
        code_.CreateICmpULT(count, code_.getInt32(REPRISE_MAX_TOUCHED)), code_.GetInsertPoint(),
        false));
    code_.CreateStore(code_.CreateTrunc(index, code_.getInt32Ty()),
                      code_.CreateGEP(code_.getInt32Ty(), member(offsetof(reprise_shared, touched)),
                                      code_.CreateZExt(count, code_.getInt64Ty())));
    code_.CreateStore(code_.CreateAdd(count, code_.getInt32(1)), count_address);
  }

  llvm::Value* member(size_t offset) {
    return code_.CreatePtrAdd(code_.CreateLoad(code_.getPtrTy(), shared_), code_.getInt64(offset));
  }
  llvm::Value* is_set(uint16_t flag) {
    return code_.CreateIsNotNull(
        code_.CreateAnd(code_.CreateLoad(code_.getInt16Ty(), flags_), flag));
  }
  llvm::MDNode* rarely() {
    return llvm::MDBuilder(function_.getContext()).createUnlikelyBranchWeights();
  }

  llvm::Function& function_;
  llvm::GlobalVariable& shared_pointer_;
  llvm::IRBuilder<> code_;
  llvm::AllocaInst* shared_;
  llvm::AllocaInst* flags_;
};

llvm::GlobalVariable& shared_pointer_in(llvm::Module& module) {
  auto* pointer = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(
      "reprise_shared_memory", llvm::PointerType::get(module.getContext(), 0)));
  pointer->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return *pointer;
}

/// SanitizerCoverage hooks plain loads and stores only. These write memory too.
llvm::Value* address_written_by(llvm::Instruction& instruction) {
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return update->getPointerOperand();
  if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    return swap->getPointerOperand();
  if (auto* fill = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) return fill->getRawDest();
  return nullptr;
}

void hook_other_writes(llvm::Module& module) {
  llvm::Function* edge_hook = module.getFunction("__sanitizer_cov_trace_pc_guard");
  if (edge_hook == nullptr) return;
  llvm::SetVector<llvm::Function*> instrumented;
  for (llvm::User* user : edge_hook->users()) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) instrumented.insert(call->getFunction());
  }
  for (llvm::Function* function : instrumented) {
    for (llvm::Instruction& instruction : llvm::instructions(*function)) {
      llvm::Value* address = address_written_by(instruction);
      if (address == nullptr || address->getType()->getPointerAddressSpace() != 0) continue;
      llvm::IRBuilder<> code(&instruction);
      code.CreateCall(
          module.getOrInsertFunction("__sanitizer_cov_store1", code.getVoidTy(), code.getPtrTy()),
          address);
    }
  }
}

struct InlineHooks : llvm::PassInfoMixin<InlineHooks> {
  static bool isRequired() { return true; }

  static llvm::PreservedAnalyses run(llvm::Module& module,
                                     llvm::ModuleAnalysisManager& /*analyses*/) {
    hook_other_writes(module);
    // Code generation takes minutes for such a function with both its counters and its hooks in
    // line, and a build that counts lines only replays a corpus.
    constexpr size_t kHooksOfAHugeFunction = 500;
    const bool counts_lines = module.getNamedGlobal("__llvm_profile_counter_bias") != nullptr;
    for (llvm::Function& function : module) {
      std::vector<llvm::CallBase*> calls;
      size_t hooks = 0;
      for (llvm::Instruction& instruction : llvm::instructions(function)) {
        auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (call == nullptr) continue;
        calls.push_back(call);
        if (!hook_kind(*call)) continue;
        ++hooks;
        // The runtime knows a site by its return address.
        llvm::cast<llvm::CallInst>(call)->setTailCallKind(llvm::CallInst::TCK_NoTail);
      }
      if (hooks > 0 && (!counts_lines || hooks < kHooksOfAHugeFunction)) {
        FunctionHooks(function, shared_pointer_in(module)).put_in_line(calls);
      }
    }
    return llvm::PreservedAnalyses::none();
  }
};

/// clang adds its sanitizers after plug-ins have registered, and we must come after them. So we
/// register once the pipeline is being built.
void register_inline_hooks(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [&builder](llvm::ModulePassManager&, llvm::OptimizationLevel) {
        builder.registerOptimizerLastEPCallback(
            [](llvm::ModulePassManager& passes, llvm::OptimizationLevel) {
              passes.addPass(InlineHooks());
            });
      });
}

}  // namespace
}  // namespace reprise

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "reprise", "1", reprise::register_inline_hooks};
}
