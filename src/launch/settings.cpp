#include "launch/settings.hpp"

#include "driver/fail.hpp"
#include "launch/matching.hpp"

namespace clinch::inline v1::detail {

void set_arguments(const Settings& settings, const KernelCore& core, RawKernel& raw, bool remember,
                   Caller caller) {
    const Api& cl = loaded_api();
    const Setting* setting = settings.each.begin();
    for (cl_uint index = 0; index < settings.each.size(); ++setting, ++index) {
        const Storage* storage = setting->storage;
        const Held wanted{true, storage != nullptr ? word_of(storage->handle()) : setting->word,
                          storage != nullptr ? storage->identity : setting->size};
        Held& held = raw.held[index];
        if (remember && setting->lasts && held == wanted)
            continue;
        held.valid = false;
        const void* data = &wanted.word;
        if (setting->kind == Arg::Kind::local)
            data = nullptr;
        else if (setting->kind == Arg::Kind::svm)
            std::memcpy(static_cast<void*>(&data), &setting->word, sizeof data);
        else if (setting->size > sizeof setting->word)
            data = &settings.extras->large_values[static_cast<std::size_t>(setting->word)];
        const cl_int code =
            setting->kind == Arg::Kind::svm
                ? cl.clSetKernelArgSVMPointer.pointer(raw.handle.get(), index, data)
                : cl.clSetKernelArg.pointer(raw.handle.get(), index, setting->size, data);
        if (code != CL_SUCCESS)
            reject_argument(core, index, code,
                            fmt::format("the driver does not take {}: {}",
                                        describe({setting->kind, setting->type}),
                                        error_meaning(code)),
                            caller);
        held = {setting->lasts, wanted.word, wanted.identity};
    }
    if (settings.reaches())
        check(cl.clSetKernelExecInfo(raw.handle.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                     settings.extras->reached.size() * sizeof(void*),
                                     static_cast<const void*>(settings.extras->reached.data()),
                                     caller),
              "naming the shared memory that a kernel reaches", caller);
}

} // namespace clinch::inline v1::detail
