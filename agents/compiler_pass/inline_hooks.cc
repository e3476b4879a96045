// A clang plug-in that puts the common case of each SanitizerCoverage hook in line.
//
// An edge that has been seen in this run only counts, and loads, stores and comparisons matter only
// while the monitor watches them. Calling the runtime to find that out would cost several times
// what the target's own code does. It also hooks the writes that SanitizerCoverage leaves out.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "agents/abi/shared.h"

namespace reprise {
namespace {

/// Emits code before one call of a hook.
class HookSite {
 public:
  HookSite(llvm::CallInst& call, llvm::GlobalVariable& shared_pointer)
      : call_(call), code_(&call), shared_(code_.CreateLoad(code_.getPtrTy(), &shared_pointer)) {}

  void call_only_if_set(size_t flag_offset) {
    call_.moveBefore(llvm::SplitBlockAndInsertIfThen(
        code_.CreateIsNotNull(load_byte(member(flag_offset))), &call_, false, rarely()));
  }

  /// The same as the runtime's __sanitizer_cov_trace_pc_guard, unless that has more to do.
  void count_in_line() {
    llvm::Value* index = code_.CreateZExt(
        code_.CreateLoad(code_.getInt32Ty(), call_.getArgOperand(0)), code_.getInt64Ty());
    llvm::Value* counter = code_.CreatePtrAdd(member(offsetof(reprise_shared, counters)), index);
    llvm::Value* hits = load_byte(counter);
    llvm::Value* fuel_address = member(offsetof(reprise_shared, header.fuel));
    llvm::Value* fuel = code_.CreateLoad(code_.getInt64Ty(), fuel_address);
    llvm::Value* needs_runtime = code_.CreateOr(
        {code_.CreateIsNull(hits), code_.CreateICmpSLE(fuel, code_.getInt64(1)),
         code_.CreateIsNotNull(load_byte(member(offsetof(reprise_shared, header.watch))))});

    llvm::Instruction* slow = nullptr;
    llvm::Instruction* fast = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(needs_runtime, &call_, &slow, &fast, rarely());
    call_.moveBefore(slow);
    code_.SetInsertPoint(fast);
    code_.SetCurrentDebugLocation(call_.getDebugLoc());
    code_.CreateStore(
        code_.CreateBinaryIntrinsic(llvm::Intrinsic::uadd_sat, hits, code_.getInt8(1)), counter);
    code_.CreateStore(code_.CreateSub(fuel, code_.getInt64(1)), fuel_address);
  }

 private:
  llvm::Value* member(size_t offset) { return code_.CreatePtrAdd(shared_, code_.getInt64(offset)); }
  llvm::Value* load_byte(llvm::Value* address) {
    return code_.CreateLoad(code_.getInt8Ty(), address);
  }
  llvm::MDNode* rarely() {
    return llvm::MDBuilder(call_.getContext()).createUnlikelyBranchWeights();
  }

  llvm::CallInst& call_;
  llvm::IRBuilder<> code_;
  llvm::Value* shared_;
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
    for (llvm::Function& hook : module) {
      llvm::StringRef name = hook.getName();
      if (!name.consume_front("__sanitizer_cov_")) continue;
      const bool edge = name == "trace_pc_guard";
      const bool access = name.starts_with("load") || name.starts_with("store");
      if (!edge && !access && !name.contains("cmp") && name != "trace_switch") continue;
      for (llvm::User* user : llvm::to_vector(hook.users())) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(user);
        if (call == nullptr || call->getCalledFunction() != &hook) continue;
        // The runtime knows a site by its return address.
        call->setTailCallKind(llvm::CallInst::TCK_NoTail);
        HookSite site(*call, shared_pointer_in(module));
        if (edge) {
          site.count_in_line();
        } else {
          site.call_only_if_set(access ? offsetof(reprise_shared, header.watch)
                                       : offsetof(reprise_shared, header.log_comparisons));
        }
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
